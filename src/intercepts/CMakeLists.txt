# Guest code. The runtime maps it without a dynamic linker, so it may have no relocations.
add_library(mylna-intercepts MODULE allocator_names.S failed_allocation.c mimalloc_functions.c string_functions.c)
set_target_properties(mylna-intercepts PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${MYLNA_LIBEXEC_DIR} UNITY_BUILD OFF)
# The loops must read one element at a time, and each function needs an address and a frame of its own.
target_compile_options(mylna-intercepts PRIVATE -O1 -g0 -ffreestanding -fno-builtin -fvisibility=hidden
                                                -fno-stack-protector -fno-sanitize=all -fcf-protection=none)
target_link_options(mylna-intercepts PRIVATE -nostdlib -fno-sanitize=all -Wl,--no-undefined)
install(TARGETS mylna-intercepts LIBRARY DESTINATION libexec/mylna)
