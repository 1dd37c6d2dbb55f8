project('cuwhy', 'c', version: '0.1.0', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

cc = meson.get_compiler('c')
fs = import('fs')
wheel = get_option('wheel')
python = wheel ? import('python').find_installation() : find_program('python3')
if wheel and python.language_version().version_compare('<3.10')
  error('Building needs Python 3.10 or later. The wheel then installs on older versions too.')
endif
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)

cuda_include = get_option('toolkit_include')
if cuda_include == ''
  search = run_command(python, files('scripts/find_cuda_headers.py'),
                       nvcc.found() ? nvcc.full_path() : [], check: false)
  if search.returncode() != 0
    error(search.stderr().strip())
  endif
  cuda_include = search.stdout().strip()
endif
cupti_include = ''
foreach folder : ['.', '../extras/CUPTI/include', '../../../extras/CUPTI/include']
  if cupti_include == '' and fs.exists(cuda_include / folder / 'cupti_callbacks.h')
    cupti_include = cuda_include / folder
  endif
endforeach
if cupti_include == ''
  error('CUPTI\'s headers are not with those in ' + cuda_include + '. Install cuda-cupti-dev.')
endif
cuda_headers = declare_dependency(compile_args: ['-isystem' + cuda_include, '-isystem' + cupti_include])

generate_hooks = [python, files('scripts/generate_hooks.py')]
generator_files = files('scripts/driver_api.py')
role_files = files('scripts/driver_roles.py', 'src/hook/roles.def',
                   'src/hook/runtime_calls.def')
generator_inputs = [cuda_include, cupti_include, cc.cmd_array()]

add_project_arguments('-D_GNU_SOURCE', '-DCUWHY_VERSION="@0@"'.format(meson.project_version()),
                      '-fvisibility=hidden', '-Wshadow', '-Wstrict-prototypes', language: 'c')
# GCC clears a struct with `rep stos`, whose start-up alone is a tenth of our time on a launch.
add_project_arguments(cc.get_supported_arguments('-mstringop-strategy=libcall'), language: 'c')
# A call into libc then crosses one page fewer.
add_project_arguments(cc.get_supported_arguments('-fno-plt'), language: 'c')
# A hook reads its arguments through pointers of other types.
add_project_arguments('-fno-strict-aliasing', language: 'c')
# A launch crosses many small files, and inside a framework each costs a cache miss. Clang would
# need a linker of its own for this.
if (cc.get_id() == 'gcc' and get_option('optimization') != '0' and
    cc.links('int main(void) { return 0; }', args: '-flto=auto', name: 'link-time optimization'))
  # An `ar` without GCC's plugin, such as conda's, can index only fat objects.
  add_project_arguments('-flto=auto', '-ffat-lto-objects', language: 'c')
  add_project_link_arguments('-flto=auto', '-fno-strict-aliasing', language: 'c')
endif
src_include = include_directories('src')
libc_parts = [dependency('threads'), cc.find_library('dl', required: false)]

# The parts of the installed tree find each other by relative path, so its layout is fixed.
# pip puts a wheel's scripts in PREFIX/bin and its data in PREFIX, which gives the same tree.
program_dir = wheel ? get_option('bindir') : 'bin'
library_dir = wheel ? get_option('datadir') / 'lib' : 'lib'
private_dir = library_dir / 'cuwhy'
man_dir = wheel ? get_option('datadir') / 'share/man' : get_option('mandir')

# Each folder may include only those before it.
foreach folder : ['base', 'ptx', 'names', 'report', 'track', 'deep', 'check', 'guard', 'dispatch',
                  'hook', 'heap', 'symbolize', 'dryrun', 'cli']
  subdir('src' / folder)
endforeach
if wheel
  subdir('python')
endif

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
