find_package(ZLIB REQUIRED)
mylna_library(profile mylna_base fmt::fmt ZLIB::ZLIB)
