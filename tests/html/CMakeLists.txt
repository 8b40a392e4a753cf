# The browser tests are in web/test, beside the packages and the linter that they share with the page.

mylna_unit_tests(findings mylna_viewer)

add_executable(write_samples programs/write_samples.cpp)
target_link_libraries(write_samples PRIVATE mylna_profile)
set_target_properties(write_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME html.browser COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set_tests_properties(html.browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
