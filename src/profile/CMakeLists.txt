mylna_library(profile mylna_debuginfo imported::z)
target_link_libraries(mylna_profile PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(mylna_profile PRIVATE MYLNA_PROFILE_VERSION="${PROJECT_VERSION}")
