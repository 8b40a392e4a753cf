add_executable(mylna-sample mylna_sample.cpp)
target_link_libraries(mylna-sample PRIVATE mylna_sampler)
set_target_properties(mylna-sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MYLNA_LIBEXEC_DIR})
add_dependencies(mylna-sample mylna-symbolizer)
