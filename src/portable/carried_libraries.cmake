# Copies the shared libraries that the programs need, and those that these need in turn, into `carried_folder`.

add_executable(unpin-versions unpin_versions.cpp)
set_target_properties(unpin-versions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

get_property(waiting GLOBAL PROPERTY MYLNA_THIRD_PARTY_FILES)
list(FILTER waiting INCLUDE REGEX "\\.so$")
set(copies "")
while(waiting)
  list(POP_FRONT waiting library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} --private-headers ${library} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" _ "${headers}")
  set(copy ${carried_folder}/${CMAKE_MATCH_1})
  if(copy IN_LIST copies)
    continue()
  endif()
  list(APPEND copies ${copy})
  set_property(GLOBAL APPEND PROPERTY MYLNA_THIRD_PARTY_FILES ${library})
  add_custom_command(OUTPUT ${copy} COMMAND unpin-versions ${library} ${copy} ${unversioned_symbols}
                     DEPENDS unpin-versions ${library} COMMENT "Copying ${CMAKE_MATCH_1}" VERBATIM)

  string(REGEX MATCHALL "NEEDED +[^\n]+" needs "${headers}")
  list(TRANSFORM needs REPLACE "NEEDED +" "")
  list(FILTER needs EXCLUDE REGEX "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)")
  get_filename_component(folder ${library} DIRECTORY)
  foreach(need IN LISTS needs)
    unset(found)
    find_library(found ${need} HINTS ${folder} NO_CACHE REQUIRED)
    list(APPEND waiting ${found})
  endforeach()
endwhile()

add_custom_target(carried-libraries DEPENDS ${copies})
install(FILES ${copies} DESTINATION libexec/mylna/lib)
