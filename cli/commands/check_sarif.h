// The findings of `wavesmith check` as one log of SARIF 2.1.0, for code review tools.
#ifndef WAVESMITH_CLI_COMMANDS_CHECK_SARIF_H
#define WAVESMITH_CLI_COMMANDS_CHECK_SARIF_H

#include "io/json_list.h"

#include <wavesmith.h>

// The results go to list->stream between the two.
void start_sarif(struct json_list *list, struct stream *out, struct memory *memory);
void end_sarif(struct json_list *list);

// `container` is the file that holds the code object, or NULL for a source.
void write_report_sarif(const char *container, const ws_report *report, struct buffer *out);

#endif
