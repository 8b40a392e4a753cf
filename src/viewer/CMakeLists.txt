find_package(zydis REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
mylna_library(viewer mylna_profile mylna_xml_reader Zydis::Zydis nlohmann_json::nlohmann_json ZLIB::ZLIB
              ${PCRE2_LIBRARY})
include(html/bundle.cmake)
