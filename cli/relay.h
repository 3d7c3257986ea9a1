// Connects one call of the library to a job: its diagnostics and its text go to the job's.
#ifndef WAVESMITH_CLI_RELAY_H
#define WAVESMITH_CLI_RELAY_H

#include "base/parallel.h"

#include <wavesmith.h>

// The `context` of the call's options, or the first member of it.
struct relay {
    const struct job *job;
    bool out_of_memory;
};

// The text of .print goes to the job's stream.
ws_diagnostic_callback relay_diagnostic;
ws_write_callback relay_text;

// Options with the callbacks above, and the job's threads.
ws_read_options relayed_options(struct relay *relay, ws_read_options options);

// Nothing may unwind through the library, so a callback that allocates from `memory` does its work in here.
bool relay_guard(struct relay *relay, struct memory *memory, void (*work)(void *context), void *context);

// Takes the call's status, and returns whether it is WS_OK. If memory ran out, it unwinds the job's.
bool relay_finish(const struct relay *relay, ws_status status);

static inline struct slice slice_of_text(ws_text text)
{
    return (struct slice){text.data, text.size};
}

#endif
