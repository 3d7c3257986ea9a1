// Forward data flow over a program: what may still be unfinished at each step, on any path that leads there.
#ifndef WAVESMITH_IR_DATAFLOW_H
#define WAVESMITH_IR_DATAFLOW_H

#include "ir/program.h"

// Something that an earlier step has left unfinished in some registers. The first three members identify it, and where
// paths join, the one with most left counts.
struct pending {
    struct span registers;
    uint8_t rule, variant; // The analysis gives these two their meaning, and the unit of the next two.
    uint8_t left;
    uint8_t left_unpadded;
    uint32_t origin; // The step.
};

enum { MARK_WORDS = 4 };

// Where paths join, the marks add up and the higher levels count.
struct flow_state {
    VECTOR(struct pending) pending; // Sorted by their first registers.
    uint64_t marks[MARK_WORDS];
    uint8_t levels[COUNTER_COUNT];
};

struct dataflow {
    const struct program *program;
    // Takes the state from the block's start to its end. Each reached block gets one last call, in their order, when
    // the states are final.
    void (*run_block)(void *context, const struct block *block, struct flow_state *state, bool is_last);
    void *context;
    // The marks and levels after code that the graph does not show. Such code is taken to leave nothing pending.
    struct flow_state unknown;
};

void solve_dataflow(const struct dataflow *dataflow);

// Its like, or NULL.
struct pending *find_pending(const struct flow_state *state, const struct pending *pending);

// Adds it, or replaces its like unless that has more left.
void add_pending(struct memory *memory, struct flow_state *state, struct pending pending);

#define FOR_PENDING(state, each)                                                                                       \
    for (struct pending *each = (state)->pending.items, *each##_end = (each) + (state)->pending.count;                 \
         (each) < each##_end; (each)++)

// Drops those with nothing left.
void drop_finished(struct flow_state *state);

#endif
