# Builds web/ into the two files that bundle.S embeds.

set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_build ${PROJECT_BINARY_DIR}/web)
set(web_bundle ${web_build}/dist/viewer.js ${web_build}/dist/viewer.css)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web_source}/src/*)
list(APPEND web_files build.js package.json package-lock.json .npmrc tsconfig.json)
list(TRANSFORM web_files PREPEND ${web_source}/ REGEX "^[^/]")

# The tests need the development packages too: they drive a browser with playwright-core.
add_custom_command(
  OUTPUT ${web_bundle}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${web_source} -DBUILD=${web_build}
          -DPACKAGES=$<IF:$<BOOL:${MYLNA_TESTS}>,--include=dev,--omit=dev> -P ${PROJECT_SOURCE_DIR}/cmake/build_page.cmake
  DEPENDS ${web_files} ${PROJECT_SOURCE_DIR}/cmake/build_page.cmake
  COMMENT "Bundling the viewer"
  VERBATIM)

set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/bundle.S PROPERTIES
                            OBJECT_DEPENDS "${web_bundle}" COMPILE_OPTIONS "-Wa,-I${web_build}/dist")
