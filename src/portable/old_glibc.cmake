# Makes mylna_old_glibc, with which a program links as it would have against the oldest glibc, and mylna_old_libdl,
# for one that loads libraries. Lists in `unversioned_symbols` what those two provide.
#
# glibc 2.34 moved libpthread and libdl into libc, and gave their functions new versions. The old versions
# still exist, so stand-ins for the libraries, seen by the linker alone, make it choose them.

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libc.so.6 OUTPUT_VARIABLE libc
                OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only --with-symbol-versions ${libc} OUTPUT_VARIABLE libc_symbols)
add_library(mylna_old_glibc INTERFACE)
add_library(mylna_old_libdl INTERFACE)
if(NOT libc_symbols MATCHES " __libc_start_main@@GLIBC_2\\.34")
  target_link_libraries(mylna_old_glibc INTERFACE pthread)
  target_link_libraries(mylna_old_libdl INTERFACE dl)
  return()
endif()

set(unversioned_symbols stat fstat lstat fstatat)
add_library(mylna_newer_functions OBJECT newer_functions.c)
target_link_libraries(mylna_old_glibc INTERFACE mylna_newer_functions $<TARGET_OBJECTS:mylna_newer_functions>)
foreach(name IN LISTS unversioned_symbols)
  target_link_options(mylna_old_glibc INTERFACE LINKER:--export-dynamic-symbol=${name})
endforeach()

# Adds to `user` a stand-in with the moved functions whose names match `pattern`.
function(link_stand_in user soname pattern)
  string(REGEX MATCHALL " (${pattern})[a-z_0-9]*@@GLIBC_2\\.3[24]\n" moved "${libc_symbols}")
  foreach(symbol IN LISTS moved)
    string(REGEX MATCH "[^ @]+" name "${symbol}")
    string(REGEX MATCHALL " ${name}@GLIBC_[0-9.]+" versions "${libc_symbols}")
    list(SORT versions COMPARE NATURAL)
    list(POP_BACK versions version)
    string(REGEX REPLACE ".*@GLIBC_" "" version "${version}")
    if(version AND version VERSION_LESS_EQUAL MYLNA_OLDEST_GLIBC)
      string(APPEND source ".globl ${name}\n.type ${name}, @function\n${name}:\n")
      string(APPEND names_in_${version} "${name}; ")
      list(APPEND all_versions ${version})
      list(APPEND unversioned_symbols ${name})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES all_versions)
  foreach(version IN LISTS all_versions)
    string(APPEND script "GLIBC_${version} { ${names_in_${version}}};\n")
  endforeach()

  string(REGEX REPLACE "^lib([a-z]+).*" "stand_in_\\1" target ${soname})
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  set(source "${source}ret\n.section .note.GNU-stack, \"\", @progbits\n")
  file(CONFIGURE OUTPUT ${stem}.S CONTENT "@source@" @ONLY)
  file(CONFIGURE OUTPUT ${stem}.map CONTENT "@script@" @ONLY)
  add_library(${target} SHARED ${stem}.S)
  set_target_properties(${target} PROPERTIES NO_SONAME ON LINKER_LANGUAGE C LINK_DEPENDS ${stem}.map)
  target_link_options(${target} PRIVATE -nostdlib LINKER:-soname,${soname},--version-script,${stem}.map)
  add_dependencies(${user} ${target})
  # Carried libraries call it without naming it, so the program keeps it even if it makes no such call itself.
  target_link_options(${user} INTERFACE "-Wl,--push-state,--no-as-needed,$<TARGET_FILE:${target}>,--pop-state")
  set(unversioned_symbols ${unversioned_symbols} PARENT_SCOPE)
endfunction()

link_stand_in(mylna_old_glibc libpthread.so.0 "_*pthread_|sem_")
link_stand_in(mylna_old_libdl libdl.so.2 "dl")
