find_package(nlohmann_json REQUIRED)
mylna_library(report mylna_findings)
target_link_libraries(mylna_report PRIVATE nlohmann_json::nlohmann_json)
