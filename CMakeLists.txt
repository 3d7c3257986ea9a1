cmake_minimum_required(VERSION 3.20)
project(wavesmith VERSION 0.1.0 LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla)

set(generated ${PROJECT_BINARY_DIR}/generated)
include_directories(src ${generated})

file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
file(GLOB generator_sources CONFIGURE_DEPENDS gen/*.c)
add_executable(wavesmith-gen ${generator_sources} ${base_sources})

file(GLOB description CONFIGURE_DEPENDS isa/*.isa isa/*/*.isa)
set(tables ${generated}/isa/generated_enums.h ${generated}/isa/generated_tables.h ${generated}/isa/generated_tables.c
           ${generated}/isa/generated_forms.c)
add_custom_command(
  OUTPUT ${tables}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/isa
  COMMAND wavesmith-gen ${generated}/isa ${description}
  DEPENDS wavesmith-gen ${description}
  COMMENT "Checking the ISA description and making its tables")

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
add_library(wavesmith-core STATIC ${library_sources} ${tables})
