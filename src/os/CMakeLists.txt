mylna_library(os mylna_tool mylna_syscalls)
