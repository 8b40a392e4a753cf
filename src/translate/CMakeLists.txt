mylna_library(translate mylna_ir)
