mylna_library(toolkit mylna_tool mylna_profile)
