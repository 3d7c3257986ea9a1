// -MD and its kin: the make rule that lists the files which an output was made from.
#ifndef WAVESMITH_CLI_COMMANDS_DEPENDENCIES_H
#define WAVESMITH_CLI_COMMANDS_DEPENDENCIES_H

#include "commands/build_outputs.h"

// Where the output's rule goes, or NULL if none is asked for.
const char *dependency_path(struct memory *memory, const struct arguments *arguments, const char *output);

// Does nothing if no rule is asked for. Reports a failure and returns false.
bool write_dependencies(const struct planned_output *planned, const struct sources *sources);

#endif
