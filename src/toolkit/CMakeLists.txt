mylna_library(toolkit mylna_ir mylna_profile)
