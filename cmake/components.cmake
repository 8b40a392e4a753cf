# Compiler settings, and the functions that declare a library or its tests from a folder's files.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# The build tree mirrors the installed one, so programs find each other by relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(MYLNA_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/mylna)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${MYLNA_WERROR}>:-Werror>)

# mylna_library(NAME DEPENDENCY...) makes mylna_NAME of every source file below the current folder.
function(mylna_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
  add_library(mylna_${name} STATIC ${sources})
  target_include_directories(mylna_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mylna_${name} PUBLIC ${ARGN})
endfunction()

# mylna_unit_tests(NAME DEPENDENCY...) makes the GoogleTest program NAME_tests of the current folder.
function(mylna_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_compile_definitions(${name}_tests PRIVATE MYLNA_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                   MYLNA_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name}_tests PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME unit.${name} COMMAND ${name}_tests)
endfunction()
