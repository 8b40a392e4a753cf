# Kept apart from mylna_debuginfo, which the runtime links: loading elfutils would slow every start.
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_package(LibLZMA REQUIRED)
find_path(DEBUGINFOD_HEADERS elfutils/debuginfod.h REQUIRED)
find_package(ZLIB REQUIRED)
mylna_library(dwarf mylna_debuginfo ${DW_LIBRARY} ${ELF_LIBRARY} ${ZSTD_LIBRARY} ZLIB::ZLIB LibLZMA::LibLZMA)
