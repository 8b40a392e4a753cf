# cpack reads this for each package, when the programs are built: it says which glibc they need.

file(GLOB binaries LIST_DIRECTORIES false ${CPACK_MYLNA_BUILD_DIR}/bin/mylna-* ${CPACK_MYLNA_BUILD_DIR}/libexec/mylna/*
                                          ${CPACK_MYLNA_BUILD_DIR}/libexec/mylna/lib/*)
execute_process(COMMAND ${CPACK_OBJDUMP_EXECUTABLE} --private-headers ${binaries} OUTPUT_VARIABLE headers
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "GLIBC_2[0-9.]+" versions "GLIBC_${CPACK_MYLNA_OLDEST_GLIBC} ${headers}")
list(SORT versions COMPARE NATURAL)
list(POP_BACK versions glibc)
string(REPLACE GLIBC_ "" glibc ${glibc})
if(glibc VERSION_GREATER CPACK_MYLNA_OLDEST_GLIBC)
  message(WARNING "This build needs glibc ${glibc}. One that is made on Debian 12 needs ${CPACK_MYLNA_OLDEST_GLIBC}.")
endif()

# By hand, since dpkg-shlibdeps would name the packages of this release, such as libdw1t64, which provides libdw1.
execute_process(COMMAND dpkg-query --show "--showformat=\${source:Upstream-Version}" libdw-dev OUTPUT_VARIABLE elfutils)
if(NOT elfutils)
  message(FATAL_ERROR "Packages are made on Debian, whose files give the libraries' versions and licences.")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${glibc}), libdw1 (>= ${elfutils}), libelf1 (>= ${elfutils})")
