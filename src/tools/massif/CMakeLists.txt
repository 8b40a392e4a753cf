mylna_library(massif mylna_toolkit)
