# Each fuzz_NAME.c is a libFuzzer target. Without WAVESMITH_FUZZ they are only compiled, so that they keep up with the
# library.

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz-harness STATIC harness.c)
target_link_libraries(fuzz-harness PUBLIC wavesmith-core ${dependencies})

if(NOT WAVESMITH_FUZZ)
  add_library(fuzz-targets OBJECT ${targets})
  target_link_libraries(fuzz-targets PRIVATE fuzz-harness)
  return()
endif()

foreach(part wavesmith-core wavesmith-instruction-api wavesmith-program-api)
  target_compile_options(${part} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
add_custom_target(fuzz-targets)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz-harness)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz-targets ${name})
endforeach()
