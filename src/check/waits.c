// Finds registers that are used while a memory instruction still has them.
//
// A counter cannot drop to N while an instruction and N later ones of its queue are unfinished. So each pending
// instruction has an age, the fewest later ones of its queue on any path, and a wait for at most that age finishes it.
// `left` is the counter's capacity less the age: a full counter stalls the wave, which finishes the oldest too.
//
// After a finding the analysis goes on as if the wait were there, so one missing wait is one finding.
#include "base/search.h"
#include "check/checks.h"
#include "ir/dataflow.h"

// In a state's first word of marks. Nothing shows which part of LDS an access is for, so a read of LDS is known to be
// for a load that is in flight only while nothing else has put data there.
enum { LDS_HAS_DATA = 1 };

enum { MOST_TICKS = 128 }; // A counter's capacity on top of this still fits `left`.

_Static_assert(STREAM_ROWS <= 32, "struct wait_check has a bit for each");

struct wait_check {
    const struct program *program;
    struct findings *findings;
    bool *is_needed;
    uint32_t rows;                   // Those that hold for the target.
    uint32_t streams[TRAFFIC_COUNT]; // The rows that the traffic raises.
    uint32_t ended[TRAFFIC_COUNT];
    uint8_t capacities[COUNTER_COUNT];
    // Within a block, how much is still to be taken from the `left` of each row's entries. It spares each memory
    // instruction a pass over all of them.
    uint8_t ticks[STREAM_ROWS];
    uint32_t same_queue[STREAM_ROWS];
    unsigned widest; // No entry has more registers.
};

// The clash that asks for the strongest wait, and the wait that ends them all.
struct clash {
    struct pending pending;
    struct use use;
    struct wait wait;
};

static bool is_finished(const struct wait_check *check, const struct pending *pending)
{
    return pending->left <= check->ticks[pending->rule];
}

static unsigned age_of(const struct wait_check *check, const struct pending *pending)
{
    return (unsigned)check->capacities[stream_table[pending->rule].counter] + check->ticks[pending->rule] -
           pending->left;
}

// The wait finishes the row's entries whose `left` is at most this.
static uint8_t reach_of(const struct wait_check *check, const struct wait *wait, unsigned row)
{
    const struct stream_row *stream = &stream_table[row];
    unsigned limit = check->capacities[stream->counter];
    for (unsigned counters = stream->implied_by | 1U << stream->counter; counters; counters &= counters - 1)
        limit = wait->limits[__builtin_ctz(counters)] < limit ? wait->limits[__builtin_ctz(counters)] : limit;
    return (uint8_t)(check->capacities[stream->counter] - limit + check->ticks[row]);
}

// Drops the entries whose `left` is at most their row's reach, and takes the ticks from the others.
static void settle(struct wait_check *check, const uint8_t reach[STREAM_ROWS], struct flow_state *state)
{
    struct pending *kept = state->pending.items;
    FOR_PENDING (state, pending) {
        if (pending->left > reach[pending->rule]) {
            *kept = *pending;
            kept++->left = (uint8_t)(pending->left - check->ticks[pending->rule]);
        } else if (pending->registers.first == LDS_ARRIVALS && is_finished(check, pending)) {
            state->marks[0] |= LDS_HAS_DATA;
        }
    }
    state->pending.count = (size_t)(kept - state->pending.items);
    memset(check->ticks, 0, sizeof check->ticks);
}

// A wait on another counter may finish a row's entry, and with it all that is older in its queue.
static void reach_through_queues(const struct wait_check *check, const struct flow_state *state,
                                 uint8_t reach[STREAM_ROWS])
{
    FOR_PENDING (state, pending) {
        const bool finishes = stream_table[pending->rule].implied_by && pending->left <= reach[pending->rule];
        for (uint32_t rows = finishes ? check->same_queue[pending->rule] : 0; rows; rows &= rows - 1)
            if (reach[__builtin_ctz(rows)] < pending->left - 1)
                reach[__builtin_ctz(rows)] = (uint8_t)(pending->left - 1);
    }
}

// Returns whether the wait can ever stall.
static bool apply_wait(struct wait_check *check, const struct wait *wait, struct flow_state *state)
{
    bool stalls = false;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (state->levels[i] > wait->limits[i]) {
            state->levels[i] = wait->limits[i];
            stalls = true;
        }
    }
    if (check->is_needed)
        settle(check, check->ticks, state);
    const size_t count = state->pending.count;
    uint8_t reach[STREAM_ROWS] = {0};
    for (uint32_t rows = count ? check->rows : 0; rows; rows &= rows - 1)
        reach[__builtin_ctz(rows)] = reach_of(check, wait, (unsigned)__builtin_ctz(rows));
    if (check->capacities[COUNTER_XCNT])
        reach_through_queues(check, state, reach);
    settle(check, reach, state);
    return stalls || state->pending.count < count;
}

static bool is_memory(const struct pending *pending)
{
    return pending->registers.first >= LDS_CONTENTS;
}

static bool clashes(const struct pending *pending, const struct step *step, const struct use *use)
{
    const struct stream_row *stream = &stream_table[pending->rule];
    if (is_memory(pending))
        return use->roles & ROLE(READ);
    if (pending->variant && use->roles & HALVES && !(use->roles >> pending->variant & 1))
        return false;
    if (stream->holds & ROLE(WRITE))
        return use->roles & ROLE(READ) || !(stream->passed_by >> step->traffic & 1);
    return use->roles & ROLE(WRITE) && !(stream->ended_by >> step->traffic & 1);
}

// Whether the step's own write cannot come before the pending instruction has read its sources.
static bool queues_behind(const struct pending *pending, const struct step *step)
{
    const struct stream_row *stream = &stream_table[pending->rule];
    return !(stream->holds & ROLE(WRITE)) && stream->passed_by >> step->traffic & 1;
}

static void add_clash(const struct wait_check *check, const struct pending *pending, struct use use,
                      struct clash *clash)
{
    uint8_t *limit = &clash->wait.limits[stream_table[pending->rule].counter];
    // The entry for loads into LDS is the oldest one's, but the read may be for any of them.
    const unsigned age = pending->registers.first == LDS_ARRIVALS ? 0 : age_of(check, pending);
    if (age < *limit || (age == *limit && use.roles & ~clash->use.roles & ROLE(READ))) {
        *limit = (uint8_t)age;
        clash->pending = *pending;
        clash->use = use;
    }
}

static enum finding_kind kind_of(const struct pending *pending)
{
    switch (pending->registers.first) {
    case LDS_CONTENTS:
        return FINDING_KIND_BARRIER_WAIT;
    case LDS_ARRIVALS:
        return FINDING_KIND_LDS_WAIT;
    case MEMORY_CONTENTS:
        return FINDING_KIND_RETURN_WAIT;
    default:
        return stream_table[pending->rule].counter == COUNTER_XCNT ? FINDING_KIND_REPLAY_WAIT
                                                                   : FINDING_KIND_MISSING_WAIT;
    }
}

// Returns what to say of the cause.
static const char *describe_clash(struct buffer *text, enum finding_kind kind, const struct clash *clash)
{
    const bool is_load = stream_table[clash->pending.rule].holds & ROLE(WRITE);
    switch (kind) {
    case FINDING_KIND_BARRIER_WAIT:
        buffer_append_text(text, "the other waves may pass this barrier before a write to LDS is done");
        return "the write is here";
    case FINDING_KIND_LDS_WAIT:
        buffer_append_text(text, "LDS is read while the first load into it may be in flight");
        return "the load is here";
    case FINDING_KIND_RETURN_WAIT:
        buffer_append_text(text, "the function returns while a memory instruction may be in flight");
        return "that instruction is here";
    default:
        append_shared_registers(text, clash->pending.registers, clash->use.registers);
        buffer_printf(text, " is %s while %s", clash->use.roles & ROLE(READ) && is_load ? "read" : "overwritten",
                      is_load ? "a load into it may be in flight" : "a memory instruction may still read it");
        return is_load ? "the load is here" : "that instruction is here";
    }
}

static void report(const struct wait_check *check, const struct step *step, const struct clash *clash)
{
    struct findings *findings = check->findings;
    const enum finding_kind kind = clash->use.roles ? kind_of(&clash->pending) : FINDING_KIND_RETURN_WAIT;
    struct buffer *text = &findings->text;
    text->size = 0;
    const char *cause = describe_clash(text, kind, clash);
    buffer_append_text(text, step->clause_length ? ", in this clause" : "");
    struct finding *finding = add_finding(findings, kind, site_of(step), "%s", buffer_text(text));
    finding->cause = site_of(&check->program->steps.items[clash->pending.origin]);
    finding->cause_message = clash->pending.registers.count == FIRST_HWREG
                                 ? "a caller may have loads in flight when the function starts here"
                                 : cause;
    text->size = 0;
    append_wait(text, &check->program->code->target, clash->wait);
    offer_fix(findings, finding, buffer_slice(text));
}

// Something is pending.
static void find_clashes(const struct wait_check *check, const struct step *step, const struct flow_state *state,
                         struct clash *clash, struct clash *implied)
{
    const struct pending *const items = state->pending.items;
    const struct pending *const end = items + state->pending.count;
    FOR_USES (check->program, step, use) {
        const struct span used = use->registers;
        if (used.first + used.count <= items->registers.first ||
            end[-1].registers.first + check->widest <= used.first ||
            (used.first == LDS_ARRIVALS && state->marks[0] & LDS_HAS_DATA))
            continue;
        const size_t first =
            PARTITION_POINT(state->pending.count, i, items[i].registers.first + check->widest <= used.first);
        for (const struct pending *pending = items + first;
             pending < end && pending->registers.first < used.first + used.count; pending++)
            if (spans_overlap(pending->registers, used) && !is_finished(check, pending) && clashes(pending, step, use))
                add_clash(check, pending, *use, queues_behind(pending, step) ? implied : clash);
    }
}

static void check_step(struct wait_check *check, const struct block *block, const struct step *step,
                       struct flow_state *state, bool is_last)
{
    const struct step *last = last_step(check->program, block);
    struct clash clash = {.wait = no_wait()};
    struct clash implied = clash;
    find_clashes(check, step, state, &clash, &implied);
    // A clause may hold no wait, so its s_clause answers for all of it.
    for (ptrdiff_t i = 1; i <= step->clause_length && i <= last - step && step[i].traffic; i++)
        find_clashes(check, &step[i], state, &clash, &implied);
    // The calling convention has a function wait for its own accesses before it returns.
    if (block->is_open_return && step == last && check->findings->wanted & FINDING(RETURN_WAIT))
        FOR_PENDING (state, pending)
            if (stream_table[pending->rule].holds & (ROLE(WRITE) | ROLE(STORED)) && !is_finished(check, pending))
                add_clash(check, pending, (struct use){0}, &clash);
    if (implied.pending.left)
        apply_wait(check, &implied.wait, state);
    if (!clash.pending.left)
        return;
    if (is_last)
        report(check, step, &clash);
    apply_wait(check, &clash.wait, state);
}

static void hold_registers(struct wait_check *check, const struct step *step, uint8_t row, struct flow_state *state)
{
    const struct stream_row *stream = &stream_table[row];
    FOR_USES (check->program, step, use) {
        if (!(use->roles & (uint32_t)stream->holds) || use->roles & ROLE(M0))
            continue;
        check->widest = use->registers.count > check->widest ? use->registers.count : check->widest;
        const struct pending pending = {.registers = use->registers,
                                        .rule = row,
                                        .variant =
                                            use->roles & HALVES ? (uint8_t)__builtin_ctz(use->roles & HALVES) : 0,
                                        .left = (uint8_t)(check->capacities[stream->counter] + check->ticks[row]),
                                        .origin = (uint32_t)(step - check->program->steps.items)};
        // A kind that is turned off must not hide a finding of another behind the wait that it would get.
        const enum finding_kind kind = kind_of(&pending);
        if (use->registers.first == LDS_CONTENTS && use->roles & ROLE(WRITE))
            state->marks[0] |= LDS_HAS_DATA;
        if (kind == FINDING_KIND_LDS_WAIT && (state->marks[0] & LDS_HAS_DATA || find_pending(state, &pending)))
            continue;
        if (kind == FINDING_KIND_MISSING_WAIT || check->findings->wanted >> kind & 1)
            add_pending(check->program->memory, state, pending);
    }
}

static void issue(struct wait_check *check, const struct step *step, struct flow_state *state)
{
    uint32_t aged = 0;
    for (uint32_t rows = check->streams[step->traffic]; rows; rows &= rows - 1) {
        const struct stream_row *stream = &stream_table[__builtin_ctz(rows)];
        // How far a scalar load raises its counter depends on its size and on the cache.
        uint8_t *level = &state->levels[stream->counter];
        *level = stream->queue && *level < check->capacities[stream->counter] ? *level + 1
                                                                              : check->capacities[stream->counter];
        aged |= check->same_queue[__builtin_ctz(rows)];
    }
    bool is_due = false;
    for (; aged; aged &= aged - 1)
        is_due |= ++check->ticks[__builtin_ctz(aged)] == MOST_TICKS;
    if (is_due || check->ended[step->traffic]) {
        uint8_t reach[STREAM_ROWS];
        for (unsigned row = 0; row < STREAM_ROWS; row++)
            reach[row] = check->ended[step->traffic] >> row & 1 ? UINT8_MAX : check->ticks[row];
        settle(check, reach, state);
    }
    for (uint32_t rows = check->streams[step->traffic]; rows; rows &= rows - 1)
        hold_registers(check, step, (uint8_t)__builtin_ctz(rows), state);
}

// The calling convention leaves it to the function to wait for its caller's loads.
static void assume_loads(const struct wait_check *check, const struct block *block, struct flow_state *state)
{
    for (unsigned row = 0; row < STREAM_ROWS; row++) {
        const struct stream_row *stream = &stream_table[row];
        if (stream->holds & ROLE(WRITE) && target_meets(&check->program->code->target, stream->when))
            add_pending(check->program->memory, state,
                        (struct pending){{0, FIRST_HWREG},
                                         (uint8_t)row,
                                         .left = check->capacities[stream->counter],
                                         .origin = block->first});
    }
}

// Only a wait that is really there fills LDS: one that stands for a fix would hide its own finding in a loop.
static bool pass_wait(struct wait_check *check, const struct wait *wait, struct flow_state *state)
{
    if (check->program->groups & GROUP(TO_LDS))
        FOR_PENDING (state, pending)
            if (pending->registers.first == LDS_ARRIVALS && pending->left <= reach_of(check, wait, pending->rule))
                state->marks[0] |= LDS_HAS_DATA;
    return apply_wait(check, wait, state);
}

static void run_block(void *context, const struct block *block, struct flow_state *state, bool is_last)
{
    struct wait_check *check = context;
    const struct wait none = no_wait();
    if (block->is_open_entry)
        assume_loads(check, block, state);
    unsigned widest = 1;
    FOR_PENDING (state, pending)
        widest = pending->registers.count > widest ? pending->registers.count : widest;
    check->widest = widest;
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct step *step = &check->program->steps.items[i];
        if (!step->groups) {
            state->pending.count = 0;
            memcpy(state->levels, check->capacities, sizeof state->levels);
        }
        if (memcmp(&step->wait, &none, sizeof none) != 0 && pass_wait(check, &step->wait, state) && is_last &&
            check->is_needed)
            check->is_needed[i] = true;
        if (state->pending.count)
            check_step(check, block, step, state, is_last);
        if (step->traffic)
            issue(check, step, state);
    }
    settle(check, check->ticks, state);
}

void check_waits(const struct program *program, struct findings *findings, bool *is_needed)
{
    const struct target *target = &program->code->target;
    struct wait_check check = {.program = program, .findings = findings};
    check.is_needed = is_needed;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        check.capacities[counter] = (uint8_t)counter_capacity(target, counter);
    for (unsigned row = 0; row < STREAM_ROWS; row++) {
        const struct stream_row *stream = &stream_table[row];
        check.rows |= (uint32_t)target_meets(target, stream->when) << row;
        for (unsigned other = 0; stream->queue && other < STREAM_ROWS; other++)
            if (stream_table[other].queue == stream->queue && target_meets(target, stream_table[other].when))
                check.same_queue[row] |= 1U << other;
        for (unsigned traffic = 0; target_meets(target, stream->when) && traffic < TRAFFIC_COUNT; traffic++) {
            check.streams[traffic] |= (stream->traffic >> traffic & 1U) << row;
            check.ended[traffic] |= (stream->ended_by >> traffic & 1U) << row;
        }
    }
    struct dataflow dataflow = {
        .program = program, .run_block = run_block, .context = &check, .unknown.marks = {LDS_HAS_DATA}};
    memcpy(dataflow.unknown.levels, check.capacities, sizeof check.capacities);
    solve_dataflow(&dataflow);
}
