# A script: bundles the folder SOURCE into BUILD/dist, and gives npm the flag PACKAGES. npm works on a copy, so the
# source tree stays clean. Any failure leaves empty files, which cost mylna-report its --html and nothing else.
cmake_minimum_required(VERSION 3.25)

macro(give_up reason)
  message(WARNING "mylna-report will lack --html, because ${reason}\nEverything else is built. "
                  "To try again with Node.js 18 or later and npm, delete ${BUILD} and build.")
  file(WRITE ${BUILD}/dist/viewer.js "")
  file(WRITE ${BUILD}/dist/viewer.css "")
  return()
endmacro()

macro(run_step name)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${BUILD} TIMEOUT 600 RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    give_up("${name} failed (\${result}).")
  endif()
endmacro()

find_program(node NAMES node nodejs)
find_program(npm npm)
if(NOT node OR NOT npm)
  give_up("Node.js or npm is not installed.")
endif()

file(REMOVE_RECURSE ${BUILD}/src)
file(COPY ${SOURCE}/src DESTINATION ${BUILD})
set(wanted ${PACKAGES})
foreach(name IN ITEMS package.json package-lock.json .npmrc build.js tsconfig.json)
  file(COPY_FILE ${SOURCE}/${name} ${BUILD}/${name})
  if(name MATCHES "package|npm")
    file(SHA256 ${SOURCE}/${name} digest)
    string(APPEND wanted " ${digest}")
  endif()
endforeach()

file(TOUCH ${BUILD}/installed)
file(READ ${BUILD}/installed installed)
if(NOT installed STREQUAL wanted)
  file(REMOVE ${BUILD}/installed)
  run_step(npm ${npm} ci --ignore-scripts --loglevel=error ${PACKAGES})
  file(WRITE ${BUILD}/installed "${wanted}")
endif()
run_step(Node.js ${node} build.js dist)
