# Debian 11 has glibc 2.31, and its testing suite follows the newest release.
foreach(library glibc musl debian:bullseye debian:testing)
  string(REPLACE : _ name c_libraries.${library})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR} ${library})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
