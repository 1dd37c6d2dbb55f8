base_sources = files(
  'checks.c',
  'cupti_path.c',
  'install_tree.c',
  'log_path.c',
  'options.c',
  'options_words.c',
  'place.c',
  'span.c',
  'text.c',
)
base_dep = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: src_include, pic: true),
  include_directories: src_include,
  dependencies: libc_parts,
)
