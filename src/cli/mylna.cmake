# Static, so that LD_PRELOAD and its kin reach the guest alone.
add_executable(mylna mylna.c)
target_link_options(mylna PRIVATE -static)

add_executable(mylna-runtime mylna_runtime.cpp)
set_target_properties(mylna-runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MYLNA_LIBEXEC_DIR})
target_link_libraries(mylna-runtime PRIVATE mylna_runtime mylna_tools)
# Lazy binding would run in helpers that have not saved the vector registers. The C++ library is
# linked in because loading it takes a millisecond.
target_link_options(mylna-runtime PRIVATE -Wl,-z,now -static-libstdc++ -static-libgcc)
add_dependencies(mylna mylna-runtime mylna-symbolizer mylna-intercepts)
