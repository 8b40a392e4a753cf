mylna_library(tools mylna_tool mylna_profile)
