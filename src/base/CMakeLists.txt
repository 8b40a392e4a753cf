mylna_library(base mylna_fmt)
target_compile_definitions(mylna_base PUBLIC MYLNA_VERSION="${PROJECT_VERSION}")
