set(folder ${PROJECT_BINARY_DIR}/tests)
add_executable(changing-code changing_code.c)
add_executable(schedules schedules.c)
add_executable(planted-races races.c)
target_compile_options(planted-races PRIVATE -g)
set_target_properties(changing-code schedules planted-races PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder}
                                                                       UNITY_BUILD OFF)
# A forked child must not bind a symbol while another thread of its parent was loading a library.
target_link_options(schedules PRIVATE -Wl,-z,now)
foreach(variant 0 1)
  add_library(schedules-plugin-${variant} MODULE plugin.c)
  target_compile_definitions(schedules-plugin-${variant} PRIVATE VARIANT=${variant})
  set_target_properties(schedules-plugin-${variant} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder}
                                                               UNITY_BUILD OFF)
  add_dependencies(schedules schedules-plugin-${variant})
endforeach()

set(run Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR})
add_test(NAME generators.changing_code COMMAND ${run} changing-code --count 140)
add_test(NAME generators.schedules COMMAND ${run} schedules --count 30)
add_test(NAME generators.overruns COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/overruns --programs 20
                                          --levels 0 2 --checker ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna)
add_test(NAME generators.optimisations COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/optimisations
                                               --checker ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna)
# About 1 race in 100 is missed, when the two accesses coincide; the tolerance is 15.
add_test(NAME generators.races COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mylna --tool=helgrind --error-limit=no
                                       --log-file=races.log $<TARGET_FILE:planted-races> 1 200 85)
