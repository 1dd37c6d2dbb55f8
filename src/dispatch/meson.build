dispatch_sources = files(
  'check_listener.c',
  'contents_listener.c',
  'deep_listener.c',
  'dispatch.c',
  'free_listener.c',
  'graph_listener.c',
  'marks_listener.c',
  'node_marks_listener.c',
  'order_listener.c',
  'postmortem_listener.c',
  'race_listener.c',
  'routine_launch.c',
  'sync_listener.c',
  'zones_listener.c',
)
dispatch_dep = declare_dependency(
  link_with: static_library('dispatch', dispatch_sources, dependencies: guard_dep, pic: true),
  dependencies: guard_dep,
)
