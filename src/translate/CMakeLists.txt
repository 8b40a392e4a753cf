mylna_library(translate mylna_tool)
