foreach name : ['allocations', 'knowledge', 'operation', 'routine_kernels', 'suballocations']
  unit_tests += {name: {'sources': files('test_' + name + '.c'), 'dependencies': track_dep}}
endforeach
