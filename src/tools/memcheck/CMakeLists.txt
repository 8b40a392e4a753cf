mylna_library(memcheck mylna_toolkit)

# The rules are half of the code, and seldom change with the rest.
get_target_property(sources mylna_memcheck SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP main)
list(FILTER sources INCLUDE REGEX "/memcheck/rules/")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rules)
set_target_properties(mylna_memcheck PROPERTIES UNITY_BUILD_MODE GROUP)
