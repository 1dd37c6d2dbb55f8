unit_tests += {'blame': {'sources': files('test_blame.c'), 'dependencies': guard_dep}}
