mylna_library(none mylna_tool)
