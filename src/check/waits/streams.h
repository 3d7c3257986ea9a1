// The arithmetic of counters, by table stream: which pending instructions a wait finishes.
//
// A counter cannot drop to N while an instruction and N later ones of its queue are unfinished. So each pending
// instruction has an age, the fewest later ones of its queue on any path, and a wait for at most that age finishes it.
// `left` is the counter's capacity less the age: a full counter stalls the wave, which finishes the oldest too.
#ifndef WAVESMITH_CHECK_WAITS_STREAMS_H
#define WAVESMITH_CHECK_WAITS_STREAMS_H

#include "check/pending.h"
#include "check/waits/accesses.h"

// In a state's first word of marks. Nothing shows which part of LDS an access is for, so a read of LDS is known to be
// for a load that is in flight only while nothing else has put data there.
enum { LDS_HAS_DATA = 1 };

// Each set of rows has a bit for each. A pending entry's `rule` is its row.
struct streams {
    uint64_t rows; // Those that hold for the program.
    uint64_t raised_by[MEMORY_EVENT_COUNT], ended_by[MEMORY_EVENT_COUNT];
    uint64_t same_queue[STREAM_ROWS];
    uint8_t capacities[COUNTER_COUNT];
    // Within a block, how much is still to be taken from the `left` of each row's entries. It spares each memory
    // instruction a pass over all of them.
    uint8_t ticks[STREAM_ROWS];
    bool has_shared_queues; // A wait on another counter can tell something of a queue.
};

// `modes` has the values that each mode has anywhere in the program.
void choose_streams(const struct target *target, ir_modes modes, struct streams *out);

static inline bool holds_in_modes(const struct stream_row *stream, ir_modes modes)
{
    return !stream->mode || mode_values(modes, (enum mode)__builtin_ctz(stream->mode)) > 1;
}

static inline bool is_finished(const struct streams *streams, const struct pending *pending)
{
    return pending->left <= streams->ticks[pending->rule];
}

// The `left` of an instruction that has just been issued.
static inline uint8_t youngest(const struct streams *streams, unsigned row)
{
    return (uint8_t)(streams->capacities[stream_table[row].counter] + streams->ticks[row]);
}

static inline unsigned age_of(const struct streams *streams, const struct pending *pending)
{
    return (unsigned)youngest(streams, pending->rule) - pending->left;
}

// Raises the event's counters, ages their queues, and drops what the event ends.
void raise_counters(struct streams *streams, enum memory_event event, struct flow_state *state);

// For a wait that only stands for a fix, and for one that is really there. The second returns whether it can stall.
void assume_wait(struct streams *streams, const struct wait *wait, struct flow_state *state);
bool pass_wait(struct streams *streams, const struct wait *wait, struct flow_state *state);

// Takes the ticks from the entries, as each block must at its end.
void settle_ticks(struct streams *streams, struct flow_state *state);

#endif
