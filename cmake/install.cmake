# The installed tree has the shape of the build tree, so it works under any prefix and can be moved.

install(DIRECTORY docs/ DESTINATION share/doc/mylna/docs)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/mylna)

# Valgrind's names get a folder of their own, so that both can be installed. Each is a link to one of our programs.
install(CODE "set(built_aliases [[${PROJECT_BINARY_DIR}/compat]])")
install(CODE [[
  set(folder "${CMAKE_INSTALL_PREFIX}/libexec/mylna/compat")
  file(MAKE_DIRECTORY "$ENV{DESTDIR}${folder}")
  file(GLOB aliases RELATIVE "${built_aliases}" "${built_aliases}/*")
  foreach(alias IN LISTS aliases)
    file(READ_SYMLINK "${built_aliases}/${alias}" target)
    file(CREATE_LINK "../../${target}" "$ENV{DESTDIR}${folder}/${alias}" SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${folder}/${alias}")
  endforeach()
]])

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mylna project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A drop-in for Valgrind's Memcheck, Callgrind and Massif, with a sampling profiler
and an HTML viewer. Valgrind's command names are in /usr/libexec/mylna/compat.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libc6-dbg, libdebuginfod1")
include(CPack)
