add_test(NAME stored_translations COMMAND ${Python3_EXECUTABLE} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(stored_translations PROPERTIES ENVIRONMENT MYLNA=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna)
