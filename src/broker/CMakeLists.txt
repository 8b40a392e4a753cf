mylna_library(broker mylna_base)
