# How all of the project's C is compiled.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla)
# Rows of tables leave their last columns out, to mean zero.
add_compile_options(-Wno-missing-field-initializers)
# Unrolling is asked for as a hint, which clang cannot always follow under a sanitizer.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
# Each library and program keeps only the functions and tables that it reaches.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections,--as-needed)
if(WAVESMITH_WERROR)
  add_compile_options(-Werror)
endif()

if(WAVESMITH_SANITIZE)
  add_compile_options(-fsanitize=${WAVESMITH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WAVESMITH_SANITIZE})
endif()
