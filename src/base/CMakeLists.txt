mylna_library(base fmt::fmt)
target_compile_definitions(mylna_base PUBLIC MYLNA_VERSION="${PROJECT_VERSION}")
