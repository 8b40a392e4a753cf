mylna_library(memcheck mylna_toolkit)

# The rules and the bounds checks are most of the code, and seldom change with the rest.
get_target_property(sources mylna_memcheck SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP main)
foreach(group rules bounds)
  set(members ${sources})
  list(FILTER members INCLUDE REGEX "/memcheck/${group}/")
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(mylna_memcheck PROPERTIES UNITY_BUILD_MODE GROUP)
