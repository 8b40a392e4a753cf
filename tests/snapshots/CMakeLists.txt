add_test(NAME snapshots COMMAND ${Python3_EXECUTABLE} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(snapshots PROPERTIES ENVIRONMENT MYLNA=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna)
