find_package(ZLIB REQUIRED)
mylna_library(profile mylna_debuginfo fmt::fmt ZLIB::ZLIB)
target_compile_definitions(mylna_profile PRIVATE MYLNA_PROFILE_VERSION="${PROJECT_VERSION}")
