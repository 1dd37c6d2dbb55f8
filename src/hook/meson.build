generated = {}
foreach part : ['driver', 'runtime']
  generated += {part: custom_target(part + '_entries', output: part + '_entries.c',
                                    command: [generate_hooks, part, '@OUTPUT@', generator_inputs],
                                    depend_files: [generator_files, role_files])}
endforeach

driver_entries = static_library('driver_entries', generated['driver'], dependencies: dispatch_dep, pic: true,
                                c_args: ['-D__CUDA_API_VERSION_INTERNAL', '-g1'])
hook_sources = files(
  'call.c',
  'call_on_stack.S',
  'crash.c',
  'cupti.c',
  'dlsym.S',
  'driver_output.c',
  'entries.c',
  'lookup.c',
  'nvrtc.c',
  'nvrtc_linked.c',
  'nvtx_memory.c',
  'on_allocate.c',
  'on_copy.c',
  'on_free.c',
  'on_graph.c',
  'on_inspect.c',
  'on_launch.c',
  'on_lifetime.c',
  'on_module.c',
  'on_other_work.c',
  'on_wait.c',
  'pytorch.c',
  'pytorch_linked.c',
  'pytorch_set_device.c',
  'redirection.c',
  'runtime_call.c',
  'runtime_callers.c',
  'session.c',
  'signals.c',
  'simulator.c',
  'unknown_call.c',
  'unknown_stubs.S',
)

# Puts the small variables that every call reads on one page, and not each between two tables.
grouped_variables = cc.get_supported_link_arguments('-fdata-sections', '-Wl,--sort-section=alignment')

# Inner code never calls the exports, and the packers and the unwinder stay private.
libcuwhy = shared_library(
  'cuwhy', hook_sources, generated['runtime'],
  link_whole: driver_entries,
  dependencies: dispatch_dep,
  implicit_include_directories: false,
  link_args: ['-static-libgcc', '-Wl,--exclude-libs=libzstd.a:liblz4.a:libgcc.a:libgcc_eh.a', '-Wl,-z,nodelete',
              grouped_variables,
              '-Wl,-z,now'], # lazy binding needs more stack than a signal handler may have
  install: true,
  install_dir: library_dir,
)
