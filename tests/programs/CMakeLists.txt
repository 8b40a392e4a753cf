set(run ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run --checker ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna
        --cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
add_test(NAME programs COMMAND ${run})
add_test(NAME programs.precise_blocks COMMAND ${run} --tools memcheck -- --fast-blocks=no --verify-regions=yes)
add_test(NAME programs.no_debug_packages COMMAND ${run} --tools memcheck --one-build -- --verify-regions=yes)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/empty)
set_tests_properties(programs.no_debug_packages PROPERTIES ENVIRONMENT MYLNA_DEBUG_ROOT=${CMAKE_CURRENT_BINARY_DIR}/empty)
set_tests_properties(programs programs.precise_blocks programs.no_debug_packages
                     PROPERTIES PROCESSORS 2 RESOURCE_LOCK program_cache TIMEOUT 1800)
