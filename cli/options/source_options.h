// The options that every command which assembles takes.
#ifndef WAVESMITH_CLI_OPTIONS_SOURCE_OPTIONS_H
#define WAVESMITH_CLI_OPTIONS_SOURCE_OPTIONS_H

#include "commands/command.h"

#include <wavesmith.h>

// A command's table starts with SOURCE_OPTIONS, and its own enum goes on from SOURCE_OPTION_COUNT.
enum source_option {
    SOURCE_INCLUDE_DIRECTORY,
    SOURCE_DEFINITION,
    SOURCE_DEBUG,
    SOURCE_WARNING,
    SOURCE_ALLOW_TRUNCATION,
    SOURCE_NO_INCLUDES,
    SOURCE_MAX_EXPRESSION_DEPTH,
    SOURCE_MAX_MACRO_DEPTH,
    SOURCE_MAX_INCLUDE_DEPTH,
    SOURCE_MAX_EXPANSION_SIZE,
    SOURCE_MAX_SECTION_SIZE,
    SOURCE_MAX_ALIGNMENT,
    SOURCE_MAX_ERRORS,
    SOURCE_OPTION_COUNT
};

// clang-format off
#define SOURCE_OPTIONS                                                                                                 \
    {"-I", "DIRECTORY", "Look for included files here too", OPTION_JOINED},                                            \
    {"-D --defsym", "NAME=VALUE", "Set a symbol to an integer before the first line", OPTION_JOINED},                  \
    {"-g", NULL, "Describe the source's lines in DWARF, for debuggers and profilers", OPTION_PLAIN},                   \
    {"-W", "no-NAME|all", "Turn the warning NAME off, or the named warnings on", OPTION_JOINED},                       \
    {"--allow-truncation", NULL, "Cut values that do not fit, as LLVM does", OPTION_PLAIN},                            \
    {"--no-includes", NULL, "Refuse .include and .incbin", OPTION_PLAIN},                                              \
    {"--max-expression-depth", "N", "Limit the nesting of expressions", OPTION_PLAIN},                                 \
    {"--max-macro-depth", "N", "Limit the nesting of macros and loops", OPTION_PLAIN},                                 \
    {"--max-include-depth", "N", "Limit the nesting of included files", OPTION_PLAIN},                                 \
    {"--max-expansion-size", "BYTES", "Limit what macros, loops and included files expand to", OPTION_PLAIN},          \
    {"--max-section-size", "BYTES", "Limit the size of all sections together", OPTION_PLAIN},                          \
    {"--max-alignment", "BYTES", "Limit alignments", OPTION_PLAIN},                                                    \
    {"--max-errors", "N", "Stop after N errors", OPTION_PLAIN}
// clang-format on

#define TRIPLE_OPTION                                                                                                  \
    {"--target --triple", "TRIPLE", "amdgcn-amd-amdhsa (the default), amdgcn--amdpal or amdgcn--mesa3d", OPTION_PLAIN}
#define VERSION_OPTION                                                                                                 \
    {"-mcode-object-version", "N", "The code object version, unless the source names one (default: 6)", OPTION_PLAIN}

// Sets the members of *options that these options are about, and leaves the others alone. Set the defaults of the flags
// and the limits first. Reports a bad value and returns false.
bool read_source_options(const struct invocation *invocation, ws_assemble_options *options);

// Each reports a bad value and returns false.
bool read_triple(const struct invocation *invocation, size_t option, ws_assemble_options *options);
bool read_code_object_version(const struct invocation *invocation, size_t option, ws_assemble_options *options);
bool read_debug_options(const struct invocation *invocation, size_t version_option, size_t directory_option,
                        ws_assemble_options *options);

#endif
