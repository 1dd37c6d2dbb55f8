cli_sources = files(
  'arguments.c',
  'binary.c',
  'child.c',
  'complain.c',
  'dry_run.c',
  'elf_file.c',
  'environment.c',
  'help.c',
  'launch.c',
  'run_command.c',
  'scratch.c',
)
cli_dependencies = [report_dep]
cli_dep = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_dependencies),
  dependencies: cli_dependencies,
)
cuwhy = executable('cuwhy', 'main.c', dependencies: cli_dep, install: true, install_dir: 'bin')
