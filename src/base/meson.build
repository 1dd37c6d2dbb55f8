base_sources = files(
  'checks.c',
  'cupti_path.c',
  'handle_map.c',
  'host_memory.c',
  'install_tree.c',
  'libc_dlsym.c',
  'log_path.c',
  'options.c',
  'options_words.c',
  'place.c',
  'pointer_search.c',
  'proc_self.c',
  'shared_lock.c',
  'span.c',
  'stack.c',
  'text.c',
  'unwinder.c',
)
base_dep = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: src_include, pic: true),
  include_directories: src_include,
  dependencies: libc_parts,
)
