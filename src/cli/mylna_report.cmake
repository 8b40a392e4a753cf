add_executable(mylna-report report_main.cpp)
target_link_libraries(mylna-report PRIVATE mylna_viewer)

set(report_man_page ${PROJECT_BINARY_DIR}/share/man/man1/mylna-report.1)
set(report_completion ${PROJECT_BINARY_DIR}/share/bash-completion/completions/mylna-report)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat ${PROJECT_BINARY_DIR}/share/man/man1
     ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
foreach(alias IN ITEMS callgrind_annotate ms_print)
  file(CREATE_LINK ../bin/mylna-report ${PROJECT_BINARY_DIR}/compat/${alias} SYMBOLIC)
endforeach()
add_custom_command(TARGET mylna-report POST_BUILD
  COMMAND mylna-report --man-page > ${report_man_page}
  COMMAND mylna-report --bash-completion > ${report_completion}
  BYPRODUCTS ${report_man_page} ${report_completion})

install(TARGETS mylna-report DESTINATION bin)
install(FILES ${report_man_page} DESTINATION share/man/man1)
install(FILES ${report_completion} DESTINATION share/bash-completion/completions)
