add_executable(option-documents option_documents.cpp)
set_target_properties(option-documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(option-documents PRIVATE mylna_options)

set(man_folder ${PROJECT_BINARY_DIR}/share/man/man1)
set(completion_folder ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
add_custom_command(
  OUTPUT ${man_folder}/mylna.1 ${completion_folder}/mylna
  COMMAND ${CMAKE_COMMAND} -E make_directory ${man_folder} ${completion_folder}
  COMMAND option-documents man ${man_folder}/mylna.1
  COMMAND option-documents bash ${completion_folder}/mylna
  DEPENDS option-documents)
add_custom_target(man-and-completion ALL DEPENDS ${man_folder}/mylna.1 ${completion_folder}/mylna)
add_custom_target(update-options-doc COMMAND option-documents markdown ${PROJECT_SOURCE_DIR}/docs/options.md)

install(FILES ${man_folder}/mylna.1 DESTINATION share/man/man1)
install(FILES ${completion_folder}/mylna DESTINATION share/bash-completion/completions)
