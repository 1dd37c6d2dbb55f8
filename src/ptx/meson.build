ptx_sources = files(
  'cubin.c',
  'image.c',
)
# Static, so that libcuwhy.so needs only libc.
ptx_packers = [dependency('libzstd', static: true), dependency('liblz4', static: true)]
ptx_dep = declare_dependency(
  link_with: static_library('ptx', ptx_sources, dependencies: [base_dep, ptx_packers], pic: true),
  dependencies: [base_dep, ptx_packers],
)
