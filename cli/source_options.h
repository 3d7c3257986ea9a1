// The options that every command which assembles takes, and the reader of the files that a source includes.
#ifndef WAVESMITH_CLI_SOURCE_OPTIONS_H
#define WAVESMITH_CLI_SOURCE_OPTIONS_H

#include "asm/assemble.h"
#include "base/name_map.h"
#include "command.h"
#include "input.h"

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

// Finds the files of one assembly: in the working directory, along the -I directories, and beside the including file.
// Start one as (struct file_finder){.memory = the job's memory, .arguments = arguments}. It must not move.
struct file_finder {
    struct memory *memory;
    const struct arguments *arguments;
    VECTOR(struct input *) files; // Each that was read, once, in order: the dependencies for -MD.
    struct name_map by_path;
};

// Sets the members of *options that these options are about, and leaves the others alone. Set the defaults of
// `named_warnings` and `limits` first. Reports a bad value and returns false.
bool read_source_options(const struct invocation *invocation, struct assemble_options *options);

// Adds NAME=VALUE to the definitions. Reports a bad one and returns false.
bool add_definition(const struct invocation *invocation, const char *text, struct assemble_options *options);

// What to put in assemble_options.includes.
struct include_reader include_reader_of(struct file_finder *finder);

// `input` must not move.
struct source_file source_file_of(const struct input *input);

#endif
