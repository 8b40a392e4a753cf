add_executable(vgdb vgdb.cpp)
target_link_libraries(vgdb PRIVATE mylna_rendezvous)
add_dependencies(mylna vgdb)
