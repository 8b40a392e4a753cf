file(GLOB programs CONFIGURE_DEPENDS *.cmake)
foreach(program IN LISTS programs)
  include(${program})
endforeach()
