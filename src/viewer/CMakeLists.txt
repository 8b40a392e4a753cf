find_package(zydis REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
mylna_library(viewer mylna_profile mylna_debuginfo mylna_options Zydis::Zydis nlohmann_json::nlohmann_json
              pugixml::pugixml ZLIB::ZLIB)
target_compile_definitions(mylna_viewer PRIVATE MYLNA_VIEWER_VERSION="${PROJECT_VERSION}")
include(html/bundle.cmake)
