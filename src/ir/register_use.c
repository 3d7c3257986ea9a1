#include "ir/register_use.h"

#include "ir/solver.h"

struct analysis {
    const struct ir_program *program;
    struct register_use *uses; // Each block's own, until its last call.
};

static bool raise_count(struct register_use *use, enum counted_file file, uint32_t count, uint32_t instruction)
{
    const bool is_higher = count > use->counts[file];
    if (is_higher) {
        use->counts[file] = count;
        use->highest[file] = instruction;
    }
    return is_higher;
}

static struct register_use own_use(const struct ir_program *program, const struct ir_block *block)
{
    struct register_use use = {0};
    FOR_INSTRUCTIONS (program, block, instruction) {
        const uint32_t number = ir_number(program, instruction);
        use.allocates |= instruction->operation == OPERATION_S_ALLOC_VGPR;
        FOR_OPERANDS (program, instruction, operand) {
            const unsigned first = operand->registers.first;
            const unsigned end = first + operand->registers.count;
            if (first < FIRST_AGPR)
                raise_count(&use, COUNTED_VGPRS, end - FIRST_VGPR, number);
            else if (first < FIRST_SGPR)
                raise_count(&use, COUNTED_AGPRS, end - FIRST_AGPR, number);
            else if (first < FIRST_TTMP)
                raise_count(&use, COUNTED_SGPRS, end - FIRST_SGPR, number);
            else if (operand->roles & ROLE(VCC))
                use.vcc = true;
            else if (first == SPECIAL(FLAT_SCRATCH_LO) && !(operand->flags & OPERAND_IMPLICIT))
                use.flat_scratch = true;
        }
    }
    return use;
}

static bool join(void *context, void *into, const void *other, bool closes_loop)
{
    (void)context;
    (void)closes_loop;
    struct register_use *use = into;
    const struct register_use *more = other;
    bool has_changed =
        more->vcc > use->vcc || more->flat_scratch > use->flat_scratch || more->allocates > use->allocates;
    use->vcc |= more->vcc;
    use->flat_scratch |= more->flat_scratch;
    use->allocates |= more->allocates;
    for (enum counted_file file = 0; file < COUNTED_FILES; file++)
        has_changed |= raise_count(use, file, more->counts[file], more->highest[file]);
    return has_changed;
}

static void enter(void *context, const struct ir_block *block, void *state)
{
    (void)context;
    (void)block;
    *(struct register_use *)state = (struct register_use){0};
}

static void run_block(void *context, const struct ir_block *block, void *state, bool is_final)
{
    const struct analysis *analysis = context;
    struct register_use *own = &analysis->uses[block - analysis->program->blocks.items];
    struct register_use all = *own;
    join(context, &all, state, false);
    *(struct register_use *)state = all;
    if (is_final)
        *own = all;
}

struct register_use *find_register_use(const struct ir_program *program)
{
    struct analysis analysis = {program,
                                memory_resize(program->memory, NULL, program->blocks.count + 1, sizeof *analysis.uses)};
    FOR_BLOCKS (program, block)
        analysis.uses[block - program->blocks.items] =
            block->is_reached ? own_use(program, block) : (struct register_use){0};
    ir_solve(&(struct ir_problem){.program = program,
                                  .context = &analysis,
                                  .state_size = sizeof(struct register_use),
                                  .is_backward = true,
                                  .enter = enter,
                                  .run_block = run_block,
                                  .join = join});
    return analysis.uses;
}
