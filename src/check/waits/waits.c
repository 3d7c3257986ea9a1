// Finds registers that are used while a memory instruction still has them.
//
// A counter cannot drop to N while an instruction and N later ones of its queue are unfinished. So each pending
// instruction has an age, the fewest later ones of its queue on any path, and a wait for at most that age finishes it.
// `left` is the counter's capacity less the age: a full counter stalls the wave, which finishes the oldest too.
//
// After a finding the analysis goes on as if the wait were there, so one missing wait is one finding.
#include "base/search.h"
#include "check/checks.h"
#include "check/pending.h"

// In a state's first word of marks. Nothing shows which part of LDS an access is for, so a read of LDS is known to be
// for a load that is in flight only while nothing else has put data there.
enum { LDS_HAS_DATA = 1 };

// Memory counts as registers that no instruction names, so that the waits for it need no analysis of their own.
enum {
    LDS_CONTENTS = FIRST_SPARE, // LDS stores write it, and barriers read it.
    LDS_ARRIVALS,               // Loads straight into LDS fill it, and LDS loads read it.
    MEMORY_CONTENTS,            // Vector stores change it.
};

enum { MOST_TICKS = 128 }; // A counter's capacity on top of this still fits `left`.

_Static_assert(STREAM_ROWS <= 32, "struct wait_check has a bit for each");

struct wait_check {
    const struct ir_program *program;
    struct findings *findings;
    bool *is_needed;
    uint32_t rows;                        // Those that hold for the target.
    uint32_t streams[MEMORY_EVENT_COUNT]; // The rows that the event raises.
    uint32_t ended[MEMORY_EVENT_COUNT];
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
    struct ir_operand operand;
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

// What the instruction does with memory; no registers if nothing.
static struct ir_operand memory_operand(const struct ir_instruction *instruction)
{
    const bool changes = ir_has_trait(instruction, TRAIT_STORES) || ir_has_trait(instruction, TRAIT_ATOMIC);
    switch (instruction->event) {
    case MEMORY_EVENT_BARRIER:
        return (struct ir_operand){.registers = {LDS_CONTENTS, 1}, .roles = ROLE(READ)};
    case MEMORY_EVENT_LDS:
        if (changes)
            return (struct ir_operand){.registers = {LDS_CONTENTS, 1}, .roles = ROLE(WRITE)};
        return (struct ir_operand){.registers = {LDS_ARRIVALS, ir_has_trait(instruction, TRAIT_LOADS)},
                                   .roles = ROLE(READ)};
    case MEMORY_EVENT_BUFFER_TO_LDS:
    case MEMORY_EVENT_GLOBAL_TO_LDS:
    case MEMORY_EVENT_ASYNC:
    case MEMORY_EVENT_TENSOR:
        return (struct ir_operand){.registers = {LDS_ARRIVALS, !changes}};
    default:
        return (struct ir_operand){.registers = {MEMORY_CONTENTS, changes}};
    }
}

static bool is_memory(const struct pending *pending)
{
    return pending->registers.first >= LDS_CONTENTS;
}

static bool clashes(const struct pending *pending, const struct ir_instruction *instruction,
                    const struct ir_operand *operand)
{
    const struct stream_row *stream = &stream_table[pending->rule];
    if (is_memory(pending))
        return operand->roles & ROLE(READ);
    if (pending->variant && operand->roles & HALVES && !(operand->roles >> pending->variant & 1))
        return false;
    if (stream->holds & ROLE(WRITE))
        return uses_value(operand) || !(stream->passed_by >> instruction->event & 1);
    return operand->roles & ROLE(WRITE) && !(stream->ended_by >> instruction->event & 1);
}

// Whether the instruction's own write cannot come before the pending instruction has read its sources.
static bool queues_behind(const struct pending *pending, const struct ir_instruction *instruction)
{
    const struct stream_row *stream = &stream_table[pending->rule];
    return !(stream->holds & ROLE(WRITE)) && stream->passed_by >> instruction->event & 1;
}

static void add_clash(const struct wait_check *check, const struct pending *pending, struct ir_operand operand,
                      struct clash *clash)
{
    uint8_t *limit = &clash->wait.limits[stream_table[pending->rule].counter];
    // The entry for loads into LDS is the oldest one's, but the read may be for any of them.
    const unsigned age = pending->registers.first == LDS_ARRIVALS ? 0 : age_of(check, pending);
    if (age < *limit || (age == *limit && operand.roles & ~clash->operand.roles & ROLE(READ))) {
        *limit = (uint8_t)age;
        clash->pending = *pending;
        clash->operand = operand;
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
        append_shared_registers(text, clash->pending.registers, clash->operand.registers);
        buffer_printf(text, " is %s while %s", uses_value(&clash->operand) && is_load ? "read" : "overwritten",
                      is_load ? "a load into it may be in flight" : "a memory instruction may still read it");
        return is_load ? "the load is here" : "that instruction is here";
    }
}

static void report(const struct wait_check *check, const struct ir_instruction *instruction, const struct clash *clash)
{
    struct findings *findings = check->findings;
    const enum finding_kind kind = clash->operand.roles ? kind_of(&clash->pending) : FINDING_KIND_RETURN_WAIT;
    struct buffer *text = &findings->text;
    text->size = 0;
    const char *cause = describe_clash(text, kind, clash);
    buffer_append_text(text, instruction->operation == OPERATION_S_CLAUSE ? ", in this clause" : "");
    struct finding *finding = add_finding(findings, kind, site_of(instruction), "%s", buffer_text(text));
    finding->cause = site_of(&check->program->instructions.items[clash->pending.origin]);
    finding->cause_message = clash->pending.registers.count == FIRST_HWREG
                                 ? "a caller may have loads in flight when the function starts here"
                                 : cause;
    text->size = 0;
    append_wait(text, check->program->target, clash->wait);
    offer_fix(findings, finding, buffer_slice(text));
}

// Something is pending.
static void find_clashes_of(const struct wait_check *check, const struct ir_instruction *instruction,
                            const struct ir_operand *operand, const struct flow_state *state, struct clash *clash,
                            struct clash *implied)
{
    const struct pending *const items = state->pending.items;
    const struct pending *const end = items + state->pending.count;
    const struct span used = operand->registers;
    if (!used.count || used.first + used.count <= items->registers.first ||
        end[-1].registers.first + check->widest <= used.first ||
        (used.first == LDS_ARRIVALS && state->marks[0] & LDS_HAS_DATA))
        return;
    const size_t first =
        PARTITION_POINT(state->pending.count, i, items[i].registers.first + check->widest <= used.first);
    for (const struct pending *pending = items + first;
         pending < end && pending->registers.first < used.first + used.count; pending++)
        if (spans_overlap(pending->registers, used) && !is_finished(check, pending) &&
            clashes(pending, instruction, operand))
            add_clash(check, pending, *operand, queues_behind(pending, instruction) ? implied : clash);
}

static void find_clashes(const struct wait_check *check, const struct ir_instruction *instruction,
                         const struct flow_state *state, struct clash *clash, struct clash *implied)
{
    FOR_OPERANDS (check->program, instruction, operand)
        find_clashes_of(check, instruction, operand, state, clash, implied);
    if (instruction->event) {
        const struct ir_operand memory = memory_operand(instruction);
        find_clashes_of(check, instruction, &memory, state, clash, implied);
    }
}

static void check_instruction(struct wait_check *check, const struct ir_block *block,
                              const struct ir_instruction *instruction, struct flow_state *state, bool is_final)
{
    const struct ir_instruction *last = ir_last(check->program, block);
    struct clash clash = {.wait = no_wait()};
    struct clash implied = clash;
    find_clashes(check, instruction, state, &clash, &implied);
    // A clause may hold no wait, so its s_clause answers for all of it.
    for (ptrdiff_t i = 1;
         i <= ir_clause_length(check->program, instruction) && i <= last - instruction && instruction[i].event; i++)
        find_clashes(check, &instruction[i], state, &clash, &implied);
    // The calling convention has a function wait for its own accesses before it returns.
    if (block->is_open_return && instruction == last && check->findings->wanted & FINDING(RETURN_WAIT))
        FOR_PENDING (state, pending)
            if ((stream_table[pending->rule].holds & ROLE(WRITE) || pending->registers.first == MEMORY_CONTENTS) &&
                pending->registers.first != LDS_ARRIVALS && !is_finished(check, pending))
                add_clash(check, pending, (struct ir_operand){0}, &clash);
    if (implied.pending.left)
        apply_wait(check, &implied.wait, state);
    if (!clash.pending.left)
        return;
    if (is_final)
        report(check, instruction, &clash);
    apply_wait(check, &clash.wait, state);
}

static void hold(struct wait_check *check, const struct ir_instruction *instruction, const struct ir_operand *operand,
                 uint8_t row, struct flow_state *state)
{
    check->widest = operand->registers.count > check->widest ? operand->registers.count : check->widest;
    const struct pending pending = {.registers = operand->registers,
                                    .rule = row,
                                    .variant =
                                        operand->roles & HALVES ? (uint8_t)__builtin_ctz(operand->roles & HALVES) : 0,
                                    .left = (uint8_t)(check->capacities[stream_table[row].counter] + check->ticks[row]),
                                    .origin = ir_number(check->program, instruction)};
    // A kind that is turned off must not hide a finding of another behind the wait that it would get.
    const enum finding_kind kind = kind_of(&pending);
    if (operand->registers.first == LDS_CONTENTS)
        state->marks[0] |= LDS_HAS_DATA;
    if (kind == FINDING_KIND_LDS_WAIT && (state->marks[0] & LDS_HAS_DATA || find_pending(state, &pending)))
        return;
    if (kind == FINDING_KIND_MISSING_WAIT || check->findings->wanted >> kind & 1)
        add_pending(check->program->memory, state, pending);
}

static void hold_registers(struct wait_check *check, const struct ir_instruction *instruction, uint8_t row,
                           struct flow_state *state)
{
    const struct stream_row *stream = &stream_table[row];
    FOR_OPERANDS (check->program, instruction, operand)
        if (operand->roles & (uint32_t)stream->holds && !(operand->roles & ROLE(M0)))
            hold(check, instruction, operand, row, state);
    const struct ir_operand memory = memory_operand(instruction);
    const bool is_held = memory.registers.first == LDS_CONTENTS   ? memory.roles & (uint32_t)stream->holds
                         : memory.registers.first == LDS_ARRIVALS ? stream->changes == MEMORY_CHANGE_LDS
                                                                  : stream->changes == MEMORY_CHANGE_MEMORY;
    if (memory.registers.count && is_held)
        hold(check, instruction, &memory, row, state);
}

static void issue(struct wait_check *check, const struct ir_instruction *instruction, struct flow_state *state)
{
    uint32_t aged = 0;
    for (uint32_t rows = check->streams[instruction->event]; rows; rows &= rows - 1) {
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
    if (is_due || check->ended[instruction->event]) {
        uint8_t reach[STREAM_ROWS];
        for (unsigned row = 0; row < STREAM_ROWS; row++)
            reach[row] = check->ended[instruction->event] >> row & 1 ? UINT8_MAX : check->ticks[row];
        settle(check, reach, state);
    }
    for (uint32_t rows = check->streams[instruction->event]; rows; rows &= rows - 1)
        hold_registers(check, instruction, (uint8_t)__builtin_ctz(rows), state);
}

// The calling convention leaves it to the function to wait for its caller's loads.
static void assume_loads(const struct wait_check *check, const struct ir_block *block, struct flow_state *state)
{
    for (unsigned row = 0; row < STREAM_ROWS; row++) {
        const struct stream_row *stream = &stream_table[row];
        if (stream->holds & ROLE(WRITE) && target_meets(check->program->target, stream->when))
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
    FOR_PENDING (state, pending)
        if (pending->registers.first == LDS_ARRIVALS && pending->left <= reach_of(check, wait, pending->rule))
            state->marks[0] |= LDS_HAS_DATA;
    return apply_wait(check, wait, state);
}

static void run_block(void *context, const struct ir_block *block, struct flow_state *state, bool is_final)
{
    struct wait_check *check = context;
    if (block->is_open_entry)
        assume_loads(check, block, state);
    unsigned widest = 1;
    FOR_PENDING (state, pending)
        widest = pending->registers.count > widest ? pending->registers.count : widest;
    check->widest = widest;
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct ir_instruction *instruction = &check->program->instructions.items[i];
        if (!instruction->code.form) {
            state->pending.count = 0;
            memcpy(state->levels, check->capacities, sizeof state->levels);
        }
        if (instruction->wait && pass_wait(check, &check->program->waits.items[instruction->wait], state) && is_final &&
            check->is_needed)
            check->is_needed[i] = true;
        if (state->pending.count)
            check_instruction(check, block, instruction, state, is_final);
        if (instruction->event)
            issue(check, instruction, state);
    }
    settle(check, check->ticks, state);
}

void check_waits(const struct ir_program *program, struct findings *findings, bool *is_needed)
{
    const struct target *target = program->target;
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
        for (unsigned event = 0; target_meets(target, stream->when) && event < MEMORY_EVENT_COUNT; event++) {
            check.streams[event] |= (stream->events >> event & 1U) << row;
            check.ended[event] |= (stream->ended_by >> event & 1U) << row;
        }
    }
    struct pending_problem problem = {
        .program = program, .run_block = run_block, .context = &check, .unknown.marks = {LDS_HAS_DATA}};
    memcpy(problem.unknown.levels, check.capacities, sizeof check.capacities);
    solve_pending(&problem);
}
