add_executable(mylna-symbolizer mylna_symbolizer.cpp)
target_link_libraries(mylna-symbolizer PRIVATE mylna_dwarf)
set_target_properties(mylna-symbolizer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MYLNA_LIBEXEC_DIR})
install(TARGETS mylna-symbolizer DESTINATION libexec/mylna)
