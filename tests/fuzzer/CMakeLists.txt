add_library(instruction_catalog STATIC catalog.cpp extensions.cpp exactness.cpp)
target_include_directories(instruction_catalog PUBLIC .)
target_link_libraries(instruction_catalog PUBLIC Zydis::Zydis)

add_executable(instruction-fuzzer main.cpp counts.cpp definedness.cpp form.cpp inputs.cpp machine.cpp origins.cpp
                                  switch_state.S)
set_target_properties(instruction-fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# It runs with its own fs base, and as a guest.
target_compile_options(instruction-fuzzer PRIVATE -O2 -fno-stack-protector -fno-strict-aliasing)
target_link_options(instruction-fuzzer PRIVATE -no-pie)
target_link_libraries(instruction-fuzzer PRIVATE instruction_catalog fmt::fmt)

add_test(NAME fuzzer COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR}
                             --cases 100000 --inputs 16)

add_executable(list-rules list_rules.cpp)
target_link_libraries(list-rules PRIVATE instruction_catalog mylna_tools)
add_executable(check-rewriting check_rewriting.cpp)
target_link_libraries(check-rewriting PRIVATE instruction_catalog mylna_x86)
add_executable(print-features print_features.c)
foreach(program list-rules check-rewriting print-features)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

add_test(NAME instructions COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(instructions PROPERTIES ENVIRONMENT MYLNA_BUILD_DIR=${PROJECT_BINARY_DIR})
