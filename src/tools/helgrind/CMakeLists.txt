mylna_library(helgrind mylna_toolkit)
