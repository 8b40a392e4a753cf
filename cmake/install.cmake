# The installed tree has the shape of the build tree, so it works under any prefix and can be moved.

install(DIRECTORY docs/ DESTINATION share/doc/mylna/docs)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/mylna)

include(CMakePackageConfigHelpers)
set(package_folder ${PROJECT_BINARY_DIR}/share/cmake/mylna)
foreach(name IN ITEMS mylnaConfig.cmake run_tests.cmake)
  configure_file(cmake/package/${name} ${package_folder}/${name} COPYONLY)
endforeach()
write_basic_package_version_file(${package_folder}/mylnaConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(DIRECTORY ${package_folder} DESTINATION share/cmake)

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

foreach(part IN ITEMS libstdc++.a libgcc_eh.a libc_nonshared.a)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${part} OUTPUT_VARIABLE file
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(GLOBAL APPEND PROPERTY MYLNA_THIRD_PARTY_FILES ${file})
endforeach()
get_property(CPACK_MYLNA_THIRD_PARTY_FILES GLOBAL PROPERTY MYLNA_THIRD_PARTY_FILES)
set(CPACK_MYLNA_OLDEST_GLIBC ${MYLNA_OLDEST_GLIBC})
set(CPACK_MYLNA_BUILD_DIR ${PROJECT_BINARY_DIR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_settings.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_contents.cmake)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME mylna-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "The mylna project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A drop-in for Valgrind's tools, with a sampling profiler and an HTML viewer.
Valgrind's command names are in /usr/libexec/mylna/compat.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libc6-dbg, libdebuginfod1")
include(CPack)
