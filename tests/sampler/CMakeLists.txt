add_test(NAME sampler COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_sampler.py)
# Shares of time are measured, so other tests should not compete for the cores.
set_tests_properties(sampler PROPERTIES ENVIRONMENT MYLNA_BUILD_DIR=${PROJECT_BINARY_DIR} RUN_SERIAL ON TIMEOUT 600)
