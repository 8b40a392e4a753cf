mylna_library(syscalls mylna_base)
