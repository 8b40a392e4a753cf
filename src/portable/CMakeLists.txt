# What lets a build run on other distributions: it asks of glibc only what 2.31 has, and carries every other
# library, linked in or in libexec/mylna/lib.

set(MYLNA_OLDEST_GLIBC 2.31)
set(MYLNA_OLDEST_GLIBC ${MYLNA_OLDEST_GLIBC} PARENT_SCOPE)
set(carried_folder ${MYLNA_LIBEXEC_DIR}/lib)
file(MAKE_DIRECTORY ${carried_folder})
include(old_glibc.cmake)
include(carried_libraries.cmake)

# Debian's fmt is shared only, and would load the shared C++ library too.
if(fmt_VERSION VERSION_LESS 11)
  add_library(mylna_fmt STATIC fmt_definitions.cpp)
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET mylna_fmt PROPERTY ${property} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_${property}>)
    set_property(TARGET mylna_fmt PROPERTY INTERFACE_${property} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_${property}>)
  endforeach()
else()
  add_library(mylna_fmt INTERFACE)
  target_link_libraries(mylna_fmt INTERFACE fmt::fmt-header-only)
endif()

# mylna_make_portable(PROGRAM PATH_TO_LIBEXEC) links a dynamic program in this way.
function(mylna_make_portable program libexec)
  target_link_libraries(${program} PRIVATE mylna_old_glibc)
  # Unlike a RUNPATH, an RPATH also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc
                                         LINKER:--as-needed,--exclude-libs,ALL,--disable-new-dtags)
  set_target_properties(${program} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN${libexec}/lib")
  add_dependencies(${program} carried-libraries)
endfunction()
