# Each folder is a tool, and a library of its own.
add_library(mylna_tools INTERFACE)
file(GLOB tools CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool IN LISTS tools)
  get_filename_component(folder ${tool} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  add_subdirectory(${name})
  target_link_libraries(mylna_tools INTERFACE mylna_${name})
endforeach()
