# Each folder adds {name: {'sources': [...], 'dependencies': [...], 'args': [...]}} to unit_tests.
unit_tests = {}
foreach folder : ['base', 'ptx', 'names', 'report', 'track', 'cli']
  subdir('unit' / folder)
endforeach

foreach name, unit : unit_tests
  program = executable('test_' + name, unit['sources'], include_directories: 'unit',
                       dependencies: [cmocka, unit['dependencies']])
  test(name, program, args: unit.get('args', []), suite: 'unit', timeout: 300)
endforeach
