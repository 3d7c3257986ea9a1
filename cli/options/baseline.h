// The --baseline option of `check` and `as`.
#ifndef WAVESMITH_CLI_OPTIONS_BASELINE_H
#define WAVESMITH_CLI_OPTIONS_BASELINE_H

#include "commands/command.h"

#include <wavesmith.h>

#define BASELINE_OPTION                                                                                                \
    {"--baseline", "OLD", "Leave out the findings that OLD, a source or any binary, has too", OPTION_PLAIN}

// Sets options->baseline if the option is given. Reports a file that cannot be read, and returns false.
bool read_baseline(const struct invocation *invocation, size_t option, ws_assemble_options *options);

#endif
