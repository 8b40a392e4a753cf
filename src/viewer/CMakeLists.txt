mylna_library(viewer mylna_profile mylna_report mylna_xml_reader Zydis::Zydis nlohmann_json::nlohmann_json
              imported::z imported::pcre2-8)
include(html/bundle.cmake)
