// The table of subcommands, and the help texts that are made from it.
#ifndef WAVESMITH_CLI_COMMANDS_HELP_H
#define WAVESMITH_CLI_COMMANDS_HELP_H

#include "commands/command.h"

// Ends with NULL.
extern const struct command *const commands[];

// Reports an unknown name and returns NULL.
const struct command *find_command(const char *name, struct diagnostics *diagnostics);

// Appends an option's names and value as --help shows them: "-o, --output=FILE".
void spell_option(const struct option *option, struct buffer *text);

void describe_program(struct buffer *text);
void describe_command(const struct command *command, struct buffer *text);

#endif
