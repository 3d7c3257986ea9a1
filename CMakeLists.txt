cmake_minimum_required(VERSION 3.21)
project(wavesmith VERSION 0.1.0 DESCRIPTION "An assembler and disassembler for AMD GPUs" LANGUAGES C)

option(WAVESMITH_WERROR "Treat compiler warnings as errors" OFF)
set(WAVESMITH_SANITIZE "" CACHE STRING "Sanitizers to build with, as in -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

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

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(wavesmith-command ${command_sources})
set_target_properties(wavesmith-command PROPERTIES OUTPUT_NAME wavesmith)
# Loading shared libraries would take longer than assembling a kernel does. Sanitizers need the dynamic loader.
if(WAVESMITH_SANITIZE)
  target_link_libraries(wavesmith-command PRIVATE wavesmith-core ${dependencies} Threads::Threads)
else()
  target_link_libraries(wavesmith-command PRIVATE wavesmith-core ${dependencies} Threads::Threads -static-pie)
endif()

set(command_links wavesmith-cc wavesmith-mc wavesmith-objdump)
foreach(link IN LISTS command_links)
  add_custom_command(TARGET wavesmith-command POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink wavesmith ${link})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  pkg_check_modules(cmocka IMPORTED_TARGET cmocka)
  find_program(PYTEST NAMES pytest-3 pytest)
endif()
include(CMakeDependentOption)
cmake_dependent_option(WAVESMITH_TESTS "Build the tests" ON "cmocka_FOUND;PYTEST" OFF)
if(WAVESMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
