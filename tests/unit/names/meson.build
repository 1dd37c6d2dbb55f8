foreach topic : ['cxx_name', 'libraries', 'wire']
  unit_tests += {'names_' + topic: {'sources': files('test_@0@.c'.format(topic)),
                                    'dependencies': [names_dep]}}
endforeach

if have_symbolizer
  unit_tests += {
    'names_instructions': {'sources': files('test_instructions.c'),
                           'dependencies': [symbolize_dep]},
    'names_session': {'sources': files('test_session.c'), 'dependencies': [names_dep],
                      'args': [symbolizer]},
  }
endif
