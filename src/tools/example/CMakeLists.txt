mylna_library(example mylna_toolkit)
