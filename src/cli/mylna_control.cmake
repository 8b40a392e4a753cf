add_executable(mylna-control mylna_control.cpp)
target_link_libraries(mylna-control PRIVATE mylna_rendezvous)
add_dependencies(mylna mylna-control)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
file(CREATE_LINK ../bin/mylna-control ${PROJECT_BINARY_DIR}/compat/callgrind_control SYMBOLIC)

install(TARGETS mylna-control DESTINATION bin)
install(FILES mylna-control.1 DESTINATION share/man/man1)
install(FILES mylna-control.bash DESTINATION share/bash-completion/completions RENAME mylna-control)
