mylna_library(tools mylna_tool)
