// The JSON of `wavesmith check`. docs/checker.md has its schema.
#ifndef WAVESMITH_CLI_COMMANDS_CHECK_JSON_H
#define WAVESMITH_CLI_COMMANDS_CHECK_JSON_H

#include "io/job_callbacks.h"

// Appends one line.
void write_report_json(const char *file, const ws_report *report, struct buffer *out);

#endif
