foreach name : ['elf_file', 'fold']
  unit_tests += {name: {'sources': files('test_' + name + '.c'), 'dependencies': [cli_dep]}}
endforeach
