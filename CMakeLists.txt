cmake_minimum_required(VERSION 3.25)
project(mylna VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "Memory checker and profilers for unmodified Linux x86-64 programs")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "mylna runs on x86-64 Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(MYLNA_TESTS "Build the tests" ON)
option(MYLNA_WERROR "Treat the compiler's warnings as errors" OFF)

include(cmake/components.cmake)
include(cmake/dependencies.cmake)
add_subdirectory(src/portable)

# A component links only to those before it; docs/architecture.md draws the layers.
foreach(component IN ITEMS base broker x86 debuginfo dwarf options findings report profile syscalls guest tool ir toolkit
                           translate os gdbserver runtime intercepts tools sampler viewer cli)
  add_subdirectory(src/${component})
endforeach()

include(cmake/install.cmake)

if(MYLNA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
