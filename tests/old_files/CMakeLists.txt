add_test(NAME old_files COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(old_files PROPERTIES ENVIRONMENT MYLNA_BUILD_DIR=${PROJECT_BINARY_DIR})
