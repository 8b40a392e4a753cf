mylna_library(findings mylna_options mylna_debuginfo)
target_link_libraries(mylna_findings PRIVATE nlohmann_json::nlohmann_json)

# Apart, so that the runtime does not load an XML parser.
get_target_property(sources mylna_findings SOURCES)
list(FILTER sources EXCLUDE REGEX "/xml_reader.cpp$")
set_target_properties(mylna_findings PROPERTIES SOURCES "${sources}")
add_library(mylna_xml_reader STATIC xml_reader.cpp)
target_link_libraries(mylna_xml_reader PUBLIC mylna_findings PRIVATE imported::pugixml)
