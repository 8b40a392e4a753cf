mylna_library(guest mylna_x86 mylna_debuginfo)
