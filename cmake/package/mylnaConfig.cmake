# find_package(mylna) gives the following; share/doc/mylna/docs/ci.md has examples.
#
#   mylna::mylna, mylna::report   the programs
#   mylna::client_requests        Valgrind's headers, as <valgrind/memcheck.h>, if they are installed;
#                                 mylna_INCLUDE_DIR is then their folder
#   mylna_check_tests([TOOL tool] [NAME target] [TESTS regex] [OPTIONS flag...])

if(CMAKE_VERSION VERSION_LESS 3.19)
  set(mylna_FOUND FALSE)
  set(mylna_NOT_FOUND_MESSAGE "mylna's package needs CMake 3.19 or later")
  return()
endif()

if(NOT TARGET mylna::mylna)
  get_filename_component(mylna_BIN_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(mylna_BIN_DIR "${mylna_BIN_DIR}/../../../bin" ABSOLUTE)
  add_executable(mylna::mylna IMPORTED)
  add_executable(mylna::report IMPORTED)
  set_target_properties(mylna::mylna PROPERTIES IMPORTED_LOCATION "${mylna_BIN_DIR}/mylna")
  set_target_properties(mylna::report PROPERTIES IMPORTED_LOCATION "${mylna_BIN_DIR}/mylna-report")
endif()

find_path(mylna_INCLUDE_DIR valgrind/valgrind.h DOC "The folder of valgrind/valgrind.h, for client requests")
if(mylna_INCLUDE_DIR AND NOT TARGET mylna::client_requests)
  add_library(mylna::client_requests INTERFACE IMPORTED)
  set_target_properties(mylna::client_requests PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${mylna_INCLUDE_DIR}")
endif()

# Makes a target that builds the project, runs its tests under the tool, and writes the reports.
function(mylna_check_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TOOL;NAME;TESTS" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: mylna_check_tests([TOOL tool] [NAME target] [TESTS regex] [OPTIONS flag...])")
  endif()
  if(NOT arg_TOOL)
    set(arg_TOOL memcheck)
  endif()
  if(NOT arg_NAME)
    set(arg_NAME ${arg_TOOL})
  endif()
  get_target_property(mylna mylna::mylna IMPORTED_LOCATION)
  get_target_property(report mylna::report IMPORTED_LOCATION)
  execute_process(COMMAND "${mylna}" --tool=${arg_TOOL} ${arg_OPTIONS} --version
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE refusal)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "mylna_check_tests: ${refusal}")
  endif()

  set(script "${CMAKE_BINARY_DIR}/mylna/${arg_NAME}.cmake")
  file(WRITE "${script}" "\
set(CTEST_SOURCE_DIRECTORY [==[${CMAKE_SOURCE_DIR}]==])
set(CTEST_BINARY_DIRECTORY [==[${CMAKE_BINARY_DIR}]==])
set(CTEST_MEMORYCHECK_COMMAND [==[${mylna}]==])
set(report [==[${report}]==])
set(tool [==[${arg_TOOL}]==])
set(options [==[${arg_OPTIONS}]==])
set(tests [==[${arg_TESTS}]==])
set(folder [==[${CMAKE_BINARY_DIR}/mylna/${arg_NAME}]==])
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_tests.cmake]==])
")
  add_custom_target(${arg_NAME} COMMAND "${CMAKE_CTEST_COMMAND}" -V -C "$<IF:$<CONFIG:>,None,$<CONFIG>>" -S "${script}"
                    USES_TERMINAL VERBATIM)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                           CALL mylna_depend_on_all ${arg_NAME} [==[${CMAKE_SOURCE_DIR}]==])")
endfunction()

# No target can depend on "all" itself.
function(mylna_depend_on_all check folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
    if(type MATCHES "EXECUTABLE|SHARED|MODULE" AND NOT excluded)
      add_dependencies(${check} ${target})
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    get_directory_property(excluded DIRECTORY "${subfolder}" EXCLUDE_FROM_ALL)
    if(NOT excluded)
      mylna_depend_on_all(${check} "${subfolder}")
    endif()
  endforeach()
endfunction()
