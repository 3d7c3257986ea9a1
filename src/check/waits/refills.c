// Finds loops that load straight into LDS and read LDS, and never wait for those loads.
//
// Nothing shows which part of LDS a read is for, so a loop that waits at all is taken to wait enough. A pending entry
// is a load that no wait for its counter has followed: its `rule` is the counter, and `left_unpadded` says that LDS has
// been read since.
#include "check/waits/waits.h"

struct refill_check {
    const struct path_check *check;
    const struct streams *streams;
    const struct memory_access *accesses;
    const bool *is_reported;
};

static enum counter counter_of(const struct streams *streams, enum memory_event event)
{
    FOR_BITS (streams->raised_by[event], row)
        if (stream_table[row].changes == MEMORY_CHANGE_LDS)
            return stream_table[row].counter;
    return COUNTER_COUNT;
}

static void forget(struct pending *pending)
{
    pending->left = pending->left_unpadded = 0;
}

static void issue(const struct refill_check *refills, uint32_t index, struct flow_state *state, bool is_final)
{
    const struct ir_program *program = refills->check->program;
    const enum counter counter = counter_of(refills->streams, refills->accesses[index].event);
    if (counter == COUNTER_COUNT)
        return;
    bool comes_round = false;
    bool is_reported = false;
    FOR_PENDING (state, pending) {
        comes_round |= pending->origin == index && pending->left_unpadded;
        is_reported |= refills->is_reported[pending->origin];
    }
    if (comes_round && is_final && !is_reported)
        add_finding(refills->check->findings, FINDING_KIND_LDS_WAIT, site_of(&program->instructions.items[index]),
                    "this load into LDS is never waited for: its loop reads LDS, and has no wait for %s",
                    counter_names[counter]);
    // A full counter stalls the wave, which is a wait too.
    FOR_PENDING (state, pending)
        if (pending->rule == counter && (comes_round || !--pending->left))
            forget(pending);
    drop_finished(state);
    add_pending(program->memory, state,
                (struct pending){{(uint16_t)index, (uint16_t)(index >> 16)},
                                 (uint8_t)counter,
                                 .left = refills->streams->capacities[counter],
                                 .origin = index});
}

static void run_block(void *context, const struct ir_block *block, struct flow_state *state, bool is_final)
{
    const struct refill_check *refills = context;
    const struct ir_program *program = refills->check->program;
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const uint32_t wait = program->instructions.items[i].wait;
        if (wait || refills->accesses[i].needs & MEMORY_BIT(LDS_ARRIVALS)) {
            FOR_PENDING (state, pending) {
                pending->left_unpadded |= !wait;
                if (program->waits.items[wait].limits[pending->rule] != NO_LIMIT)
                    forget(pending);
            }
            drop_finished(state);
        }
        if (refills->accesses[i].holds & MEMORY_BIT(LDS_ARRIVALS))
            issue(refills, i, state, is_final);
    }
}

// A load can say that it is done through a barrier in LDS, and then needs no wait.
static bool uses_lds_barrier(const struct ir_instruction *instruction)
{
    return instruction->operation == OPERATION_DS_ATOMIC_BARRIER_ARRIVE_RTN_B64 ||
           instruction->operation == OPERATION_DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64;
}

void check_refills(const struct path_check *check, const struct streams *streams, const struct memory_access *accesses,
                   const bool *is_reported)
{
    bool has_loads = false;
    bool has_lds_barriers = false;
    for (size_t i = 0; i < check->program->instructions.count; i++) {
        has_loads |= (accesses[i].holds & MEMORY_BIT(LDS_ARRIVALS)) != 0;
        has_lds_barriers |= uses_lds_barrier(&check->program->instructions.items[i]);
    }
    struct refill_check refills = {check, streams, accesses, is_reported};
    if (has_loads && !has_lds_barriers && check->findings->wanted & FINDING(LDS_WAIT))
        solve_pending(&(struct pending_problem){check->program, check->paths, run_block, &refills});
}
