// Connects one call of the library to a job: its diagnostics and its text go to the job's.
#ifndef WAVESMITH_CLI_IO_JOB_CALLBACKS_H
#define WAVESMITH_CLI_IO_JOB_CALLBACKS_H

#include "base/parallel.h"

#include <wavesmith.h>

// The `context` of the call's options, or the first member of it.
struct job_callbacks {
    const struct job *job;
    bool out_of_memory;
};

// The text of .print goes to the job's stream.
ws_diagnostic_callback forward_diagnostic;
ws_write_callback forward_text;

// Options with the callbacks above, and the job's threads.
ws_read_options job_read_options(struct job_callbacks *callbacks, ws_read_options options);

// Nothing may unwind through the library, so a callback that allocates from `memory` does its work in here.
bool guard_callback(struct job_callbacks *callbacks, struct memory *memory, void (*work)(void *context), void *context);

// Takes the call's status, and returns whether it is WS_OK. If memory ran out, it unwinds the job's.
bool finish_call(const struct job_callbacks *callbacks, ws_status status);

static inline struct slice slice_of_text(ws_text text)
{
    return (struct slice){text.data, text.size};
}

#endif
