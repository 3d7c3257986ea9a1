// Names the loads that each wait is for: those that may be in flight before it, on some path, and are done after it.
#include "dis/comments/parts.h"

#include "check/waits/streams.h"

enum { MOST_NAMED = 6 };

struct analysis {
    struct commentary *commentary;
    struct streams streams;
    VECTOR(struct pending) before;
};

static void issue(struct analysis *analysis, const struct ir_instruction *instruction, struct flow_state *state)
{
    const struct ir_program *program = analysis->commentary->program;
    raise_counters(&analysis->streams, instruction->event, state);
    FOR_BITS (analysis->streams.raised_by[instruction->event], row) {
        const struct stream_row *stream = &stream_table[row];
        struct pending pending = {.rule = (uint8_t)row, .left = youngest(&analysis->streams, (unsigned)row)};
        bool has_result = false;
        FOR_OPERANDS (program, instruction, operand) {
            if (stream->holds != ROLE(WRITE) || !has_roles(operand, ROLE(WRITE) | ROLE(RESULT)))
                continue;
            pending.registers = operand->registers;
            add_pending(program->memory, state, pending);
            has_result = true;
        }
        pending.registers = (struct span){LDS_ARRIVALS, 1};
        if (stream->changes == MEMORY_CHANGE_LDS && !has_result && ir_has_trait(instruction, TRAIT_LOADS))
            add_pending(program->memory, state, pending);
    }
}

static void append_run(struct buffer *out, struct span run, size_t earlier)
{
    if (earlier <= MOST_NAMED)
        buffer_append_text(out, earlier ? ", " : "for loads into ");
    if (earlier == MOST_NAMED)
        buffer_append_text(out, "...");
    else if (earlier < MOST_NAMED && run.first == LDS_ARRIVALS)
        buffer_append_text(out, "LDS");
    else if (earlier < MOST_NAMED)
        append_registers(out, run);
}

// Registers that follow one another in one file make one run.
static void name_finished(struct analysis *analysis, const struct flow_state *state)
{
    struct span run = {0};
    size_t runs = 0;
    for (size_t i = 0; i < analysis->before.count; i++) {
        const struct span next = analysis->before.items[i].registers;
        if (find_pending(state, &analysis->before.items[i]))
            continue;
        const int end = run.first + run.count;
        if (run.count &&
            (next.first < end || (next.first == end && end != FIRST_AGPR && end != FIRST_SGPR && end < FIRST_TTMP))) {
            run.count = (uint16_t)(next.first + next.count > end ? next.first + next.count - run.first : run.count);
            continue;
        }
        if (run.count)
            append_run(&analysis->commentary->text, run, runs++);
        run = next;
    }
    if (run.count)
        append_run(&analysis->commentary->text, run, runs);
}

static void run_block(void *context, const struct ir_block *block, struct flow_state *state, bool is_final)
{
    struct analysis *analysis = context;
    const struct ir_program *program = analysis->commentary->program;
    const bool is_idle = block->events == 1U << MEMORY_EVENT_NONE && !(block->has_wait && state->pending.count);
    FOR_INSTRUCTIONS (program, block, instruction) {
        if (is_idle)
            break;
        if (instruction->wait && state->pending.count) {
            analysis->before.count = 0;
            FOR_PENDING (state, pending)
                if (is_final && !is_finished(&analysis->streams, pending))
                    *VECTOR_PUSH(analysis->commentary->text.memory, analysis->before) = *pending;
            pass_wait(&analysis->streams, &program->waits.items[instruction->wait], state);
            name_finished(analysis, state);
            put_beside(analysis->commentary, instruction);
        }
        if (instruction->event)
            issue(analysis, instruction, state);
    }
    settle_ticks(&analysis->streams, state);
    // Only the entries matter here, and levels that differ would have blocks run again.
    memset(state->levels, 0, sizeof state->levels);
    state->marks[0] = 0;
}

void name_awaited_loads(struct commentary *commentary)
{
    struct analysis analysis = {commentary};
    choose_streams(commentary->program->target, INITIAL_MODES, &analysis.streams);
    solve_pending(
        &(struct pending_problem){.program = commentary->program, .run_block = run_block, .context = &analysis});
}
