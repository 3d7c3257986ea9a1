// What the API's calls on whole programs share: a guarded memory, diagnostics for the caller, options and results.
#ifndef WAVESMITH_API_CALL_H
#define WAVESMITH_API_CALL_H

#include "api/handles.h"
#include "base/buffer.h"
#include "base/diagnostic.h"

// The first member of each call's own struct. It must not move.
struct call {
    struct memory memory;
    struct diagnostics diagnostics;
    ws_diagnostic_callback *on_diagnostic;
    void *context;
};

void call_init(struct call *call, ws_diagnostic_callback *on_diagnostic, void *context);

// Runs work(call) in a guard. It does not release the memory.
ws_status call_run(struct call *call, void (*work)(void *call));

// Reports the message, and gives WS_BAD_ARGUMENT.
ws_status call_refuse(struct call *call, const char *message);

// Copies an options struct of any version, or NULL, to ours. False if it sets members that we do not know.
bool copy_options(const void *given, void *ours, size_t our_size);

#define UNKNOWN_OPTIONS "the options have a size, a member or a flag that this version does not know"

// Reads the options, gives the input a name, and starts the call.
ws_status start_reading(struct call *call, const ws_read_options *given, ws_read_options *options);

#endif
