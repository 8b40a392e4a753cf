add_test(NAME dhat COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(dhat PROPERTIES ENVIRONMENT MYLNA_BUILD_DIR=${PROJECT_BINARY_DIR})
