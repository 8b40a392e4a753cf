# Kept apart from mylna_debuginfo, which the runtime links: loading elfutils would slow every start.
mylna_library(dwarf mylna_debuginfo imported::dw imported::elf imported::zstd imported::z imported::lzma)
