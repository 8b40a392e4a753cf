find_package(nlohmann_json REQUIRED)
mylna_unit_tests(report mylna_report nlohmann_json::nlohmann_json)
target_compile_definitions(report_tests PRIVATE MYLNA_PYTHON="${Python3_EXECUTABLE}")
