# Under a name of its own, since Valgrind's package owns bin/vgdb.
add_executable(mylna-vgdb vgdb.cpp)
target_link_libraries(mylna-vgdb PRIVATE mylna_rendezvous)
add_dependencies(mylna mylna-vgdb)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
file(CREATE_LINK ../bin/mylna-vgdb ${PROJECT_BINARY_DIR}/compat/vgdb SYMBOLIC)
file(CREATE_LINK ../bin/mylna ${PROJECT_BINARY_DIR}/compat/valgrind SYMBOLIC)

install(TARGETS mylna-vgdb DESTINATION bin)
install(FILES mylna-vgdb.1 DESTINATION share/man/man1)
install(FILES mylna-vgdb.bash DESTINATION share/bash-completion/completions RENAME mylna-vgdb)
