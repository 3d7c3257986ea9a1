// The command is a client of wavesmith.h: it adds only options, files and the terminal. main.c picks a subcommand,
// parses the line by that subcommand's table of options, and runs it. The subcommand reads its inputs, calls the
// library, and writes what comes back. Each lives in a file of its own, and has a line in commands.def.
#ifndef WAVESMITH_CLI_COMMANDS_COMMAND_H
#define WAVESMITH_CLI_COMMANDS_COMMAND_H

#include "options/options.h"

enum exit_status { EXIT_DONE, EXIT_BAD_INPUT, EXIT_BAD_USAGE };

// A command runs inside a guard on `memory`. If it reported an error, EXIT_DONE becomes EXIT_BAD_INPUT.
struct invocation {
    struct memory *memory;
    struct diagnostics *diagnostics; // Goes to standard error.
    const struct arguments *arguments;
    const char *tool_name; // Of the LLVM tool whose name the command was started by, or NULL.
};

struct command {
    const char *name;
    const char *summary;     // One line.
    const char *operands;    // What follows "[options]" in the usage line.
    const char *description; // Lines for --help, each with its line end; may be NULL.
    struct option_table options;
    enum exit_status (*run)(const struct invocation *invocation);
    // For a stand-in: the text of its tool's --version, as far as builds read it. Otherwise NULL.
    void (*describe_version)(const struct invocation *invocation, struct buffer *text);
};

#define COMMAND(name) extern const struct command name##_command;
#include "commands/commands.def"
#undef COMMAND

// Reports the error and gives EXIT_BAD_USAGE.
#define USAGE_ERROR(invocation, ...)                                                                                   \
    (diagnostics_report((invocation)->diagnostics, SEVERITY_ERROR, NULL, __VA_ARGS__), EXIT_BAD_USAGE)

// Reports the error and gives false.
#define REFUSE_USAGE(invocation, ...) (USAGE_ERROR(invocation, __VA_ARGS__) == EXIT_DONE)

#endif
