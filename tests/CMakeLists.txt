# Each unit/test_*.c is a program; the other files there are helpers that all of them may use.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM unit_helpers ${unit_tests})
add_library(unit-helpers STATIC ${unit_helpers})
target_link_libraries(unit-helpers PUBLIC wavesmith-core ${dependencies} PkgConfig::cmocka)

foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit-helpers)
  add_test(NAME unit/${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# Each cli/test_*.py is a test of its own, so that `ctest -j` runs them side by side.
file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source IN LISTS command_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli/${name} COMMAND ${PYTEST} -q ${source})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT WAVESMITH_BUILD=${PROJECT_BINARY_DIR})
endforeach()
