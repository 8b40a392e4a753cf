mylna_library(gdbserver mylna_translate mylna_os)

# What a client needs, without the engine.
add_library(mylna_rendezvous STATIC rendezvous.cpp)
target_link_libraries(mylna_rendezvous PUBLIC mylna_base)
