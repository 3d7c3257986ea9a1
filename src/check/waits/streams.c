#include "check/waits/streams.h"

enum { MOST_TICKS = 128 }; // A counter's capacity on top of this still fits `left`.

_Static_assert(STREAM_ROWS <= 64, "struct streams has a bit for each");

void choose_streams(const struct target *target, ir_modes modes, struct streams *out)
{
    *out = (struct streams){0};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        out->capacities[counter] = (uint8_t)counter_capacity(target, counter);
    FOR_ROWS (stream, stream)
        out->rows |= (uint64_t)(target_meets(target, stream->when) && holds_in_modes(stream, modes))
                     << (stream - stream_table);
    FOR_BITS (out->rows, row) {
        const struct stream_row *stream = &stream_table[row];
        FOR_BITS (stream->queue ? out->rows : 0, other)
            out->same_queue[row] |= (uint64_t)(stream_table[other].queue == stream->queue) << other;
        FOR_BITS ((uint64_t)stream->events, event)
            out->raised_by[event] |= UINT64_C(1) << row;
        FOR_BITS ((uint64_t)stream->ended_by, event)
            out->ended_by[event] |= UINT64_C(1) << row;
        out->has_shared_queues |= stream->implied_by && out->same_queue[row] != UINT64_C(1) << row && stream->queue;
    }
}

// The wait finishes the row's entries whose `left` is at most this.
static uint8_t reach_of(const struct streams *streams, const struct wait *wait, unsigned row)
{
    const struct stream_row *stream = &stream_table[row];
    unsigned limit = streams->capacities[stream->counter];
    FOR_BITS (stream->implied_by | 1U << stream->counter, counter)
        limit = wait->limits[counter] < limit ? wait->limits[counter] : limit;
    return (uint8_t)(youngest(streams, row) - limit);
}

// Drops the entries whose `left` is at most their row's reach, and takes the ticks from the others.
static void settle(struct streams *streams, const uint8_t reach[STREAM_ROWS], struct flow_state *state)
{
    struct pending *kept = state->pending.items;
    FOR_PENDING (state, pending) {
        if (pending->left > reach[pending->rule]) {
            *kept = *pending;
            kept++->left = (uint8_t)(pending->left - streams->ticks[pending->rule]);
        } else if (pending->registers.first == LDS_ARRIVALS && is_finished(streams, pending)) {
            state->marks[0] |= LDS_HAS_DATA;
        }
    }
    state->pending.count = (size_t)(kept - state->pending.items);
    memset(streams->ticks, 0, sizeof streams->ticks);
}

void settle_ticks(struct streams *streams, struct flow_state *state)
{
    settle(streams, streams->ticks, state);
}

static void finish_older(const struct streams *streams, unsigned row, uint8_t left, uint8_t reach[STREAM_ROWS])
{
    FOR_BITS (stream_table[row].implied_by ? streams->same_queue[row] : 0, other)
        if (reach[other] < left - 1)
            reach[other] = (uint8_t)(left - 1);
}

// A wait on another counter may finish a row's access, and with it all that is older in its queue. An access has no
// entry once a later one has used the same registers, but it is known to be the row's if no other row's is as young.
static void reach_through_queues(const struct streams *streams, const struct flow_state *state,
                                 uint8_t reach[STREAM_ROWS])
{
    uint64_t unmixed = streams->rows;
    FOR_PENDING (state, pending) {
        if (pending->left <= reach[pending->rule])
            finish_older(streams, pending->rule, pending->left, reach);
        FOR_BITS (streams->same_queue[pending->rule], row)
            if (row != pending->rule && pending->left >= reach[row])
                unmixed &= ~(UINT64_C(1) << row);
    }
    FOR_BITS (unmixed, row)
        finish_older(streams, (unsigned)row, reach[row], reach);
}

// Returns whether it stalls for something.
static bool apply_wait(struct streams *streams, const struct wait *wait, struct flow_state *state)
{
    bool stalls = false;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        stalls |= state->levels[i] > wait->limits[i];
        state->levels[i] = state->levels[i] > wait->limits[i] ? wait->limits[i] : state->levels[i];
    }
    uint8_t reach[STREAM_ROWS] = {0};
    FOR_BITS (state->pending.count ? streams->rows : 0, row)
        reach[row] = reach_of(streams, wait, (unsigned)row);
    if (streams->has_shared_queues)
        reach_through_queues(streams, state, reach);
    for (size_t i = 0; i < state->pending.count && !stalls; i++) {
        const struct pending *pending = &state->pending.items[i];
        stalls = pending->left <= reach[pending->rule] && !is_finished(streams, pending);
    }
    settle(streams, reach, state);
    return stalls;
}

void assume_wait(struct streams *streams, const struct wait *wait, struct flow_state *state)
{
    apply_wait(streams, wait, state);
}

// Only a wait that is really there fills LDS: one that stands for a fix would hide its own finding in a loop.
bool pass_wait(struct streams *streams, const struct wait *wait, struct flow_state *state)
{
    for (size_t i = state->pending.count; i > 0 && state->pending.items[i - 1].registers.first >= LDS_ARRIVALS; i--) {
        const struct pending *pending = &state->pending.items[i - 1];
        if (pending->registers.first == LDS_ARRIVALS && pending->left <= reach_of(streams, wait, pending->rule))
            state->marks[0] |= LDS_HAS_DATA;
    }
    return apply_wait(streams, wait, state);
}

void raise_counters(struct streams *streams, enum memory_event event, struct flow_state *state)
{
    uint64_t aged = 0;
    FOR_BITS (streams->raised_by[event], row) {
        const struct stream_row *stream = &stream_table[row];
        // How far a scalar load raises its counter depends on its size and on the cache.
        uint8_t *level = &state->levels[stream->counter];
        const uint8_t capacity = streams->capacities[stream->counter];
        *level = stream->queue && *level < capacity ? *level + 1 : capacity;
        aged |= streams->same_queue[row];
    }
    bool is_due = false;
    FOR_BITS (aged, row)
        is_due |= ++streams->ticks[row] == MOST_TICKS;
    if (!is_due && !streams->ended_by[event])
        return;
    uint8_t reach[STREAM_ROWS];
    for (unsigned row = 0; row < STREAM_ROWS; row++)
        reach[row] = streams->ended_by[event] >> row & 1 ? UINT8_MAX : streams->ticks[row];
    settle(streams, reach, state);
}
