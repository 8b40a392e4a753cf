# Builds web/ into the two files that bundle.S embeds. npm works on a copy, so the source tree stays clean.

find_program(MYLNA_NODE NAMES node nodejs REQUIRED)
find_program(MYLNA_NPM npm REQUIRED)

set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_build ${PROJECT_BINARY_DIR}/web)
set(web_packages ${web_source}/package.json ${web_source}/package-lock.json ${web_source}/.npmrc)
set(web_bundle ${web_build}/dist/viewer.js ${web_build}/dist/viewer.css)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web_source}/src/*)
file(MAKE_DIRECTORY ${web_build})

# The tests need the development packages too: they drive a browser with playwright-core.
add_custom_command(
  OUTPUT ${web_build}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${web_packages} .
  COMMAND ${MYLNA_NPM} ci --ignore-scripts --loglevel=error $<IF:$<BOOL:${MYLNA_TESTS}>,--include=dev,--omit=dev>
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${web_packages}
  WORKING_DIRECTORY ${web_build}
  COMMENT "Installing the viewer's npm packages"
  VERBATIM)

add_custom_command(
  OUTPUT ${web_bundle}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web_source}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${web_source}/build.js ${web_source}/tsconfig.json .
  COMMAND ${MYLNA_NODE} build.js dist
  DEPENDS ${web_build}/installed ${web_files} ${web_source}/build.js ${web_source}/tsconfig.json
  WORKING_DIRECTORY ${web_build}
  COMMENT "Bundling the viewer"
  VERBATIM)

set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/bundle.S PROPERTIES
                            OBJECT_DEPENDS "${web_bundle}" COMPILE_OPTIONS "-Wa,-I${web_build}/dist")
