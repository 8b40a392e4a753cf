add_test(NAME syscall_names COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR})
set_tests_properties(syscall_names PROPERTIES SKIP_RETURN_CODE 77)
