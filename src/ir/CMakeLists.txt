mylna_library(ir mylna_tool)
