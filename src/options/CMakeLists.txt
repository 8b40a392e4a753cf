mylna_library(options mylna_base)
