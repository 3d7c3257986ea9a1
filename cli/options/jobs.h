// -j, for commands that hand their work to base/parallel.h.
#ifndef WAVESMITH_CLI_OPTIONS_JOBS_H
#define WAVESMITH_CLI_OPTIONS_JOBS_H

#include "base/parallel.h"
#include "commands/command.h"

#define JOBS_OPTION {"-j --jobs", "N", "Use N threads (default: one for each core)", OPTION_JOINED}

// Reads a JOBS_OPTION. Reports a bad value and returns false.
bool thread_count_from_option(const struct invocation *invocation, size_t option, unsigned *thread_count);

#endif
