# Builds the generator, and runs it on the ISA description. Sets `tables` to the files that it writes.

set(generated ${PROJECT_BINARY_DIR}/generated)
include_directories(include src ${generated})

# The general utilities, which the generator, the libraries and the command each have a copy of.
file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
add_library(wavesmith-base OBJECT ${base_sources})

file(GLOB generator_sources CONFIGURE_DEPENDS gen/*.c)
add_executable(wavesmith-gen ${generator_sources})
target_link_libraries(wavesmith-gen PRIVATE wavesmith-base iberty ${system_libraries})

file(GLOB description CONFIGURE_DEPENDS isa/*.isa isa/*/*.isa)
set(tables generated_enums.h generated_tables.h generated_tables.c generated_forms.c)
list(TRANSFORM tables PREPEND ${generated}/isa/)
add_custom_command(
  OUTPUT ${tables}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/isa
  COMMAND wavesmith-gen ${generated}/isa ${description}
  DEPENDS wavesmith-gen ${description}
  COMMENT "Checking the ISA description and making its tables"
  VERBATIM)
add_custom_target(wavesmith-tables DEPENDS ${tables})
