mylna_library(dhat mylna_toolkit)
