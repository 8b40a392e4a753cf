# The libraries that mylna is built with. All that are missing are named at once.

set(missing_libraries "")

# mylna_import(NAME HEADER [SHARED]) makes the target imported::NAME. It is linked statically where the system has an
# archive, since each shared library costs start-up time and has to be carried (src/portable).
function(mylna_import name header)
  set(files lib${name}.a lib${name}.so)
  if(ARGV2 STREQUAL "SHARED")
    list(POP_FRONT files)
  endif()
  find_library(MYLNA_${name}_LIBRARY NAMES ${files})
  find_path(MYLNA_${name}_INCLUDE ${header})
  if(NOT MYLNA_${name}_LIBRARY OR NOT MYLNA_${name}_INCLUDE)
    set(missing_libraries ${missing_libraries} "lib${name}, with ${header}" PARENT_SCOPE)
    return()
  endif()
  add_library(imported::${name} UNKNOWN IMPORTED)
  set_target_properties(imported::${name} PROPERTIES IMPORTED_LOCATION ${MYLNA_${name}_LIBRARY}
                                                     INTERFACE_INCLUDE_DIRECTORIES ${MYLNA_${name}_INCLUDE})
  set_property(GLOBAL APPEND PROPERTY MYLNA_THIRD_PARTY_FILES ${MYLNA_${name}_LIBRARY})
endfunction()

# mylna_require_header(NAME HEADER) is for a library that is not linked from a file of that name.
function(mylna_require_header name header)
  find_path(MYLNA_${name}_INCLUDE ${header})
  if(NOT MYLNA_${name}_INCLUDE)
    set(missing_libraries ${missing_libraries} "${name}, with ${header}" PARENT_SCOPE)
  endif()
  set_property(GLOBAL APPEND PROPERTY MYLNA_THIRD_PARTY_FILES ${MYLNA_${name}_INCLUDE}/${header})
endfunction()

# elfutils is under the LGPL, and stays a file that the user can replace.
mylna_import(dw elfutils/libdw.h SHARED)
mylna_import(elf libelf.h SHARED)
mylna_import(iberty libiberty/demangle.h)
mylna_import(lzma lzma.h)
mylna_import(pcre2-8 pcre2.h)
mylna_import(pugixml pugixml.hpp)
mylna_import(z zlib.h)
mylna_import(zstd zstd.h)
mylna_import(Zydis Zydis/Zydis.h)
mylna_require_header(asmjit asmjit/x86.h)
mylna_require_header(xxhash xxhash.h)
mylna_require_header(debuginfod elfutils/debuginfod.h)
mylna_require_header(fmt fmt/core.h)
mylna_require_header(nlohmann-json nlohmann/json.hpp)
mylna_require_header(protozero protozero/pbf_reader.hpp)
mylna_require_header(Zycore Zycore/Types.h)

if(missing_libraries)
  list(JOIN missing_libraries "\n  " lines)
  message(FATAL_ERROR "Install the development files of these libraries, or name their prefix in CMAKE_PREFIX_PATH:\n"
                      "  ${lines}")
endif()

find_package(asmjit REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(zydis REQUIRED)
