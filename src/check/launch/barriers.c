// Finds signals and waits of a split barrier that do not take turns.
//
// For each barrier, the state says whether a path may come here with a signal that it has not waited for, or with none.
// Where both may, and the code then branches over a wait, it is telling the two apart by something that is not followed
// here. A first pass finds such branches, and the second knows nothing after them.
#include "check/checks.h"

struct phase {
    uint32_t signal; // One more than the number of a signal that some path has not waited for, or 0.
    uint8_t others;  // What else a path may have done.
};

enum {
    NEVER_SIGNALLED = 1,
    HAS_WAITED = 2, // For a signal of its own.
    NOT_KNOWN = 4,
};

struct state {
    struct phase phases[SPLIT_BARRIER_ROWS];
};

struct block_facts {
    uint32_t next_waits[SPLIT_BARRIER_ROWS]; // The first instruction after the block that waits for each barrier.
    bool chooses[SPLIT_BARRIER_ROWS];
};

struct analysis {
    const struct ir_program *program;
    struct findings *findings; // NULL in the first pass.
    struct block_facts *blocks;
    bool has_signal[SPLIT_BARRIER_ROWS];
};

static bool is_signal(const struct ir_instruction *instruction)
{
    return instruction->operation == OPERATION_S_BARRIER_SIGNAL ||
           instruction->operation == OPERATION_S_BARRIER_SIGNAL_ISFIRST;
}

static bool is_signal_or_wait(const struct ir_instruction *instruction)
{
    return is_signal(instruction) || instruction->operation == OPERATION_S_BARRIER_WAIT;
}

// A register may name any barrier.
static bool may_name(const struct ir_program *program, const struct ir_instruction *instruction, size_t barrier)
{
    const struct ir_operand *id = ir_operands(program, instruction);
    return id->registers.count || (int16_t)id->value == split_barrier_table[barrier].id;
}

static void set_all(struct state *state, uint8_t others)
{
    for (size_t i = 0; i < SPLIT_BARRIER_ROWS; i++)
        state->phases[i] = (struct phase){0, others};
}

// Code with no symbol before it is a kernel's body that someone checks by itself.
static void enter(void *context, const struct ir_block *block, void *state)
{
    (void)context;
    set_all(state, is_kernel_entry(block) || (block->starts_function && !block->function->symbol) ? NEVER_SIGNALLED
                                                                                                  : NOT_KNOWN);
}

static bool join(void *context, void *into, const void *other, bool closes_loop)
{
    (void)context;
    (void)closes_loop;
    bool has_changed = false;
    for (size_t i = 0; i < SPLIT_BARRIER_ROWS; i++) {
        struct phase *phase = &((struct state *)into)->phases[i];
        const struct phase *from = &((const struct state *)other)->phases[i];
        has_changed |= (from->signal && !phase->signal) || from->others & ~phase->others;
        *phase = (struct phase){phase->signal ? phase->signal : from->signal, phase->others | from->others};
    }
    return has_changed;
}

// What a routine returns with is that of all its callers together, which says nothing of this one.
static void return_to(void *context, uint32_t routine, const void *returned, void *state)
{
    (void)context;
    (void)routine;
    (void)returned;
    set_all(state, NOT_KNOWN);
}

static void report_signalled(const struct analysis *analysis, const struct ir_instruction *instruction, size_t barrier,
                             struct phase phase)
{
    struct finding *finding =
        add_finding(analysis->findings, FINDING_KIND_UNPAIRED_BARRIER, site_of(instruction),
                    "a path %s without waiting for its last signal of the %s barrier",
                    is_signal(instruction) ? "signals again" : "ends", split_barrier_table[barrier].name);
    finding->cause = site_of(&analysis->program->instructions.items[phase.signal - 1]);
    finding->cause_message = "that signal is here";
}

// Where one wave signals for its workgroup, the others only ever wait.
static bool lacks_signal(const struct analysis *analysis, size_t barrier, struct phase phase)
{
    if (split_barrier_table[barrier].each_signals)
        return phase.others & (NEVER_SIGNALLED | HAS_WAITED);
    return !phase.signal &&
           (phase.others == HAS_WAITED || (phase.others == NEVER_SIGNALLED && !analysis->has_signal[barrier]));
}

static struct phase phase_after(const struct analysis *analysis, const struct ir_instruction *instruction,
                                size_t barrier, struct phase phase, bool reports)
{
    if (ir_operands(analysis->program, instruction)->registers.count)
        return (struct phase){0, NOT_KNOWN};
    if (is_signal(instruction)) {
        if (reports && phase.signal)
            report_signalled(analysis, instruction, barrier, phase);
        return (struct phase){ir_number(analysis->program, instruction) + 1, 0};
    }
    if (reports && lacks_signal(analysis, barrier, phase))
        add_finding(analysis->findings, FINDING_KIND_UNPAIRED_BARRIER, site_of(instruction),
                    "a path waits for the %s barrier here without having signalled it",
                    split_barrier_table[barrier].name);
    if (split_barrier_table[barrier].each_signals)
        return (struct phase){0, HAS_WAITED};
    return (struct phase){0, (uint8_t)(phase.others | (phase.signal ? HAS_WAITED : 0))};
}

static uint32_t branch_target(const struct ir_program *program, const struct ir_block *block)
{
    return block->exit == IR_BRANCHES && block->jump_count ? program->jumps.items[block->first_jump].to
                                                           : NO_INSTRUCTION;
}

// A branch over a signal picks the wave that gives it, so after that the workgroup has signalled either way.
static void take_elected_signal(const struct ir_program *program, const struct ir_block *block, size_t barrier,
                                struct phase *phase)
{
    if (split_barrier_table[barrier].each_signals || block - program->blocks.items < 2 || block[-1].exit != IR_FALLS ||
        branch_target(program, block - 2) != block->first)
        return;
    const struct ir_instruction *last = NULL;
    FOR_INSTRUCTIONS (program, block - 1, instruction)
        last = is_signal_or_wait(instruction) && may_name(program, instruction, barrier) ? instruction : last;
    if (last && is_signal(last) && !ir_operands(program, last)->registers.count)
        *phase = (struct phase){ir_number(program, last) + 1, 0};
}

static void run_block(void *context, const struct ir_block *block, void *state, bool is_final)
{
    const struct analysis *analysis = context;
    const struct ir_program *program = analysis->program;
    struct block_facts *facts = &analysis->blocks[block - program->blocks.items];
    const bool reports = is_final && analysis->findings;
    for (size_t barrier = 0; barrier < SPLIT_BARRIER_ROWS; barrier++) {
        struct phase *phase = &((struct state *)state)->phases[barrier];
        take_elected_signal(program, block, barrier, phase);
        FOR_INSTRUCTIONS (program, block, instruction)
            if (is_signal_or_wait(instruction) && may_name(program, instruction, barrier))
                *phase = phase_after(analysis, instruction, barrier, *phase, reports);
        if (reports && block->exit == IR_ENDS && phase->signal)
            report_signalled(analysis, ir_last(program, block), barrier, *phase);
        const uint32_t target = branch_target(program, block);
        if (facts->chooses[barrier])
            *phase = (struct phase){0, NOT_KNOWN};
        else if (is_final && !reports && target != NO_INSTRUCTION && facts->next_waits[barrier] < target)
            facts->chooses[barrier] = phase->signal && phase->others;
    }
}

static void survey(struct analysis *analysis)
{
    const struct ir_program *program = analysis->program;
    analysis->blocks = MEMORY_ARRAY(program->memory, struct block_facts, program->blocks.count);
    for (size_t barrier = 0; barrier < SPLIT_BARRIER_ROWS; barrier++) {
        uint32_t next_wait = NO_INSTRUCTION;
        for (size_t i = program->blocks.count; i-- > 0;) {
            analysis->blocks[i].next_waits[barrier] = next_wait;
            FOR_INSTRUCTIONS (program, &program->blocks.items[i], instruction) {
                if (!is_signal_or_wait(instruction) || !may_name(program, instruction, barrier))
                    continue;
                analysis->has_signal[barrier] |= is_signal(instruction);
                next_wait = is_signal(instruction) ? next_wait : ir_number(program, instruction);
            }
        }
    }
}

void check_barriers(const struct path_check *check)
{
    const struct ir_program *program = check->program;
    bool has_barriers = false;
    for (size_t i = 0; i < program->instructions.count && !has_barriers; i++)
        has_barriers = is_signal_or_wait(&program->instructions.items[i]);
    if (!has_barriers)
        return;
    struct analysis analysis = {program};
    const struct ir_problem problem = {.program = program,
                                       .paths = check->paths,
                                       .context = &analysis,
                                       .state_size = sizeof(struct state),
                                       .enter = enter,
                                       .run_block = run_block,
                                       .join = join,
                                       .return_to = return_to};
    survey(&analysis);
    ir_solve(&problem);
    analysis.findings = check->findings;
    ir_solve(&problem);
}
