add_test(NAME real_programs COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --quick --timeout 120
                                    --build ${PROJECT_BINARY_DIR})
add_test(NAME real_programs.refusals COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_refusals.py)
set_tests_properties(real_programs real_programs.refusals
                     PROPERTIES ENVIRONMENT MYLNA_BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 600)
