# Each example is built as a user would build it: against the public header and library alone.
foreach(name jit histogram)
  add_executable(example-${name} ${name}.c)
  set_target_properties(example-${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example-${name} PRIVATE wavesmith::wavesmith)
endforeach()
