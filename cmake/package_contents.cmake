# cpack runs this on the tree that it is about to pack. It adds the licences of all that is linked in or carried.

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(folder ${prefix}/share/doc/mylna/licences)

# Debian's own elfutils, with what that needs, gets its security updates. Zydis's package changes its name in each release.
if(CPACK_GENERATOR STREQUAL "DEB")
  file(GLOB from_debian ${prefix}/libexec/mylna/lib/*)
  list(FILTER from_debian EXCLUDE REGEX "/libZy[^/]*$")
  file(REMOVE ${from_debian})
endif()

# dpkg knows a file by one name only, which may be in /lib or in /usr/lib.
foreach(file IN LISTS CPACK_MYLNA_THIRD_PARTY_FILES)
  file(REAL_PATH ${file} file)
  string(REGEX REPLACE "^/usr/" "/" unmerged ${file})
  list(APPEND patterns ${file} ${unmerged})
  list(APPEND files ${unmerged})
endforeach()
execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REPLACE ": /usr/" ": /" owners "${owners}")
foreach(file IN LISTS files)
  string(REPLACE "+" "\\+" pattern ${file})
  if(NOT owners MATCHES "([^\n:]+)(:amd64)?: ${pattern}\n")
    message(FATAL_ERROR "${file} is from no Debian package, so its licence is not known.")
  endif()
  list(APPEND packages ${CMAKE_MATCH_1})
endforeach()
list(REMOVE_DUPLICATES packages)

file(MAKE_DIRECTORY ${folder})
foreach(package IN LISTS packages)
  execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package} \${source:Version}\n" ${package}
                  OUTPUT_VARIABLE origin COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^([^ ]+) [^\n]+" origin "${origin}")
  list(APPEND origins "${origin}")
  file(READ /usr/share/doc/${package}/copyright notice)
  file(WRITE ${folder}/${CMAKE_MATCH_1}.txt "${notice}")
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" texts "${notice}")
  foreach(text IN LISTS texts)
    get_filename_component(name ${text} NAME)
    if(EXISTS ${text})
      file(COPY_FILE ${text} ${folder}/${name})
    endif()
  endforeach()
endforeach()

file(READ ${CPACK_MYLNA_BUILD_DIR}/web/dist/viewer.js script)
string(FIND "${script}" "*/" end)
if(end LESS 0)
  message(FATAL_ERROR "This build lacks the HTML page: delete ${CPACK_MYLNA_BUILD_DIR}/web, and build with Node.js.")
endif()
string(SUBSTRING "${script}" 0 ${end} notices)
string(SUBSTRING "${notices}" 3 -1 notices)
file(WRITE ${folder}/html-page.txt "${notices}")

list(REMOVE_DUPLICATES origins)
list(SORT origins)
list(JOIN origins "\n    " origins)
file(WRITE ${folder}/README "\
mylna contains code of these Debian source packages, and `apt-get source NAME=VERSION` fetches each:

    ${origins}

NAME.txt is each one's notice, and the licences that it cites are in this folder too. html-page.txt has those of the
libraries in the HTML reports.

The shared libraries in libexec/mylna/lib are Debian's, changed only in the versions of glibc's symbols that they ask
for. Any of them can be replaced, or deleted in favour of the system's.
")
