set(man_folder ${PROJECT_BINARY_DIR}/share/man/man1)
set(completion_folder ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat ${man_folder} ${completion_folder})

# A program in bin, with its man page, its completion, and a link in compat for each of Valgrind's names for it.
# It prints the two documents itself. The launcher cannot, and option-documents writes them for it.
function(mylna_command name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;ALIASES")
  add_executable(${name} ${source})
  if(arg_USES)
    target_link_libraries(${name} PRIVATE ${arg_USES})
    mylna_make_portable(${name} /../libexec/mylna)
  endif()
  foreach(alias IN LISTS arg_ALIASES)
    file(CREATE_LINK ../bin/${name} ${PROJECT_BINARY_DIR}/compat/${alias} SYMBOLIC)
  endforeach()
  if(NOT name STREQUAL "mylna")
    add_custom_command(TARGET ${name} POST_BUILD
      COMMAND ${name} --man-page > ${man_folder}/${name}.1
      COMMAND ${name} --bash-completion > ${completion_folder}/${name}
      BYPRODUCTS ${man_folder}/${name}.1 ${completion_folder}/${name})
  endif()
  install(TARGETS ${name} DESTINATION bin)
  install(FILES ${man_folder}/${name}.1 DESTINATION share/man/man1)
  install(FILES ${completion_folder}/${name} DESTINATION share/bash-completion/completions)
endfunction()

# A program in libexec/mylna, which the commands start.
function(mylna_helper name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  mylna_make_portable(${name} "")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MYLNA_LIBEXEC_DIR})
  install(TARGETS ${name} DESTINATION libexec/mylna)
endfunction()

mylna_command(mylna mylna.c ALIASES valgrind)
mylna_command(mylna-control mylna_control.cpp USES mylna_rendezvous mylna_options ALIASES callgrind_control)
mylna_command(mylna-report mylna_report.cpp USES mylna_viewer
              ALIASES callgrind_annotate ms_print cg_annotate cg_diff cg_merge)
mylna_command(mylna-vgdb mylna_vgdb.cpp USES mylna_rendezvous mylna_options ALIASES vgdb)
mylna_helper(mylna-runtime mylna_runtime.cpp mylna_runtime mylna_tools)
mylna_helper(mylna-sample mylna_sample.cpp mylna_sampler mylna_old_libdl)
mylna_helper(mylna-broker mylna_broker.cpp mylna_dwarf mylna_old_libdl)

# Static, so that LD_PRELOAD and its kin reach the guest alone.
target_compile_options(mylna PRIVATE -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE)
target_link_options(mylna PRIVATE -static -nostdlib)
# Lazy binding would run in helpers that have not saved the vector registers.
target_link_options(mylna-runtime PRIVATE -Wl,-z,now)
add_dependencies(mylna mylna-runtime mylna-broker mylna-intercepts mylna-control mylna-vgdb)
add_dependencies(mylna-sample mylna-broker)

add_executable(option-documents option_documents.cpp)
set_target_properties(option-documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(option-documents PRIVATE mylna_tools)
add_custom_command(
  OUTPUT ${man_folder}/mylna.1 ${completion_folder}/mylna
  COMMAND option-documents man ${man_folder}/mylna.1
  COMMAND option-documents bash ${completion_folder}/mylna
  DEPENDS option-documents)
add_custom_target(man-and-completion ALL DEPENDS ${man_folder}/mylna.1 ${completion_folder}/mylna)
add_custom_target(update-options-doc COMMAND option-documents markdown ${PROJECT_SOURCE_DIR}/docs/options.md)
