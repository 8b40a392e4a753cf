set(checker ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna)
add_test(NAME races.cases COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --checker ${checker} -v
                                  --cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
set_tests_properties(races.cases PROPERTIES PROCESSORS 2)
