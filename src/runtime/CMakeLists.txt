mylna_library(runtime mylna_translate mylna_os)
