// This folder is wavesmith.h: it turns the public types into those of the layers below, and holds no logic of its own.
// A call on a whole program copies the caller's options, does its work inside a memory guard, passes diagnostics and
// output to the caller's callbacks, and releases all its memory at the end. This header has those shared steps. Calls
// on single instructions allocate nothing, and use handles.h alone.
#ifndef WAVESMITH_API_CALL_H
#define WAVESMITH_API_CALL_H

#include "api/handles.h"
#include "base/parallel.h"
#include "object/image.h"

// The first member of each call's own struct. It must not move.
struct call {
    struct memory memory;
    struct diagnostics diagnostics;
    struct stream out; // To on_write, or else to `result`.
    ws_diagnostic_callback *on_diagnostic;
    ws_write_callback *on_write;
    void *context;
    ws_error *first_error; // NULL if none is wanted, and once it is filled in.
    ws_buffer result;      // It outlives the call, so it is not in the call's memory.
    size_t result_capacity;
};

void call_init(struct call *call, ws_diagnostic_callback *on_diagnostic, ws_write_callback *on_write, void *context);

// Empties the error, and has the call's first error written to it. It may be NULL.
void call_keep_first_error(struct call *call, ws_error *error);

// Runs work(call) in a guard. It does not release the memory.
ws_status call_run(struct call *call, void (*work)(void *call));

// Runs work(call) unless `status` is a refusal, hands its output over, and releases the memory. `output` may be NULL.
ws_status call_complete(struct call *call, ws_status status, void (*work)(void *call), ws_buffer *output);

// For work that may use so many threads.
struct job call_job(struct call *call, size_t thread_count);

// Makes the image the call's whole output.
void call_write_image(struct call *call, const struct image *image);

// Reports the message, and gives WS_BAD_ARGUMENT.
ws_status call_refuse(struct call *call, const char *message);

// Copies an options struct of any version, or NULL, to ours. False if it sets members that we do not know.
bool copy_options(const void *given, void *ours, size_t our_size);

#define UNKNOWN_OPTIONS "the options have a size, a member or a flag that this version does not know"

static inline bool has_flag_after(uint64_t flags, uint64_t last_flag)
{
    return flags >= 2 * last_flag;
}

static inline const struct target *inner_target(const ws_target *target)
{
    return target ? &target->target : NULL;
}

static inline struct slice slice_or_empty(const char *text)
{
    return slice_of(text ? text : "");
}

static inline ws_text public_text(struct slice text)
{
    return (ws_text){text.data, text.size};
}

// Reads the options, gives the input a name, and starts the call.
ws_status start_reading(struct call *call, const ws_read_options *given, ws_read_options *options);

#endif
