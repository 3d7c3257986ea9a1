# The part of the benchmark that calls both libraries. bench/run installs LLVM's headers and asks for this target.
find_program(LLVM_CONFIG llvm-config-22)
if(NOT LLVM_CONFIG)
  return()
endif()
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)

add_executable(wavesmith-bench EXCLUDE_FROM_ALL library.c)
target_include_directories(wavesmith-bench SYSTEM PRIVATE ${llvm}/include)
target_link_directories(wavesmith-bench PRIVATE ${llvm}/lib)
target_link_libraries(wavesmith-bench PRIVATE wavesmith::wavesmith LLVM yaml m)
