// Finds the hazard of table partial_forwarding, which takes four instructions and so fits no row of the other tables.
#include "check/checks.h"
#include "check/hazard_rules.h"
#include "ir/dataflow.h"

// What a pending entry is: its `rule`. `left` counts VALU instructions.
enum stage {
    WRITTEN, // A VALU instruction has written the VGPR.
    CROSSED, // A scalar write of EXEC has followed.
    PAIRED,  // A VALU instruction has then written the VGPR `variant`.
};

struct forwarding_check {
    const struct program *program;
    struct findings *findings;
    const struct partial_forwarding_row *row;
};

static bool uses(const struct program *program, const struct step *step, uint32_t roles, struct span registers)
{
    FOR_USES (program, step, use)
        if (has_roles(use, roles) && spans_overlap(use->registers, registers))
            return true;
    return false;
}

static struct span partner_of(const struct pending *pending)
{
    return (struct span){pending->variant, 1};
}

static void report(const struct forwarding_check *check, const struct step *step, const struct pending *pending)
{
    struct buffer *text = &check->findings->text;
    text->size = 0;
    append_shared_registers(text, pending->registers, pending->registers);
    struct finding *finding = add_finding(check->findings, FINDING_KIND_FORWARDING_HAZARD, site_of(step),
                                          "%s and v%d are read too soon after their writes, which have a write of "
                                          "exec between them",
                                          buffer_text(text), pending->variant);
    finding->cause = site_of(&check->program->steps.items[pending->origin]);
    finding->cause_message = "the first write is here";
    text->size = 0;
    append_cure(text, &check->program->code->target, (struct cure){.groups = UINT64_C(1) << check->row->cure});
    offer_fix(check->findings, finding, buffer_slice(text));
}

// In two whole operands of their own.
static bool reads_both(const struct program *program, const struct step *step, const struct pending *pending)
{
    const struct use *first = NULL;
    const struct use *second = NULL;
    FOR_USES (program, step, use) {
        if (!has_roles(use, ROLE(SOURCE) | ROLE(VGPR)) || use->roles & HALVES)
            continue;
        if (spans_overlap(use->registers, partner_of(pending)))
            second = use;
        else if (spans_overlap(use->registers, pending->registers))
            first = use;
    }
    return first && second;
}

static void check_reads(const struct forwarding_check *check, const struct step *step, struct flow_state *state,
                        bool is_last)
{
    FOR_PENDING (state, pending) {
        if (pending->rule == PAIRED && reads_both(check->program, step, pending)) {
            if (is_last)
                report(check, step, pending);
            state->pending.count = 0;
            return;
        }
    }
}

// New entries sort after those that they come from, which therefore keep their places.
static void pair_with(const struct forwarding_check *check, uint8_t vgpr, struct flow_state *state)
{
    for (size_t i = 0; i < state->pending.count; i++) {
        const struct pending first = state->pending.items[i];
        // The second writer itself is still to be counted.
        if (first.rule == CROSSED)
            add_pending(check->program->memory, state,
                        (struct pending){first.registers, PAIRED, vgpr, .left = (uint8_t)(check->row->after + 2),
                                         .origin = first.origin});
    }
}

static unsigned vgprs_written(const struct use *use)
{
    return has_roles(use, ROLE(WRITE) | ROLE(VGPR)) ? use->registers.count : 0;
}

static void pass_valu(const struct forwarding_check *check, uint32_t index, struct flow_state *state)
{
    const struct program *program = check->program;
    const struct step *step = &program->steps.items[index];
    const uint32_t roles = ROLE(WRITE) | ROLE(VGPR);
    FOR_PENDING (state, pending)
        if (uses(program, step, roles, pending->registers) ||
            (pending->rule == PAIRED && uses(program, step, roles, partner_of(pending))))
            pending->left = 0;
    drop_finished(state);
    FOR_USES (program, step, use)
        for (unsigned i = 0; i < vgprs_written(use); i++)
            pair_with(check, (uint8_t)(use->registers.first + i), state);
    FOR_PENDING (state, pending)
        pending->left--;
    drop_finished(state);
    struct pending written = {.rule = WRITTEN, .left = (uint8_t)(check->row->apart + 1), .origin = index};
    FOR_USES (program, step, use) {
        for (unsigned i = 0; i < vgprs_written(use); i++) {
            written.registers = (struct span){(uint16_t)(use->registers.first + i), 1};
            add_pending(program->memory, state, written);
        }
    }
}

static void cross(struct memory *memory, struct flow_state *state)
{
    for (size_t i = 0; i < state->pending.count; i++) {
        struct pending crossed = state->pending.items[i];
        if (crossed.rule != WRITTEN)
            continue;
        crossed.rule = CROSSED;
        add_pending(memory, state, crossed);
    }
}

static void run_block(void *context, const struct block *block, struct flow_state *state, bool is_last)
{
    const struct forwarding_check *check = context;
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct step *step = &check->program->steps.items[i];
        if (!block->function->wave64 || !step->groups || step->groups & (uint64_t)check->row->ends) {
            state->pending.count = 0;
        } else if (step->groups & GROUP(VALU)) {
            check_reads(check, step, state, is_last);
            pass_valu(check, i, state);
        } else if (uses(check->program, step, ROLE(WRITE) | ROLE(EXEC), (struct span){0, REGISTER_NUMBERS})) {
            cross(check->program->memory, state);
        }
    }
}

void check_forwarding(const struct program *program, const struct target *target, struct findings *findings)
{
    FOR_ROWS (partial_forwarding, row) {
        struct forwarding_check check = {program, findings, row};
        if (target_meets(target, row->when) && findings->wanted & FINDING(FORWARDING_HAZARD))
            solve_dataflow(&(struct dataflow){.program = program, .run_block = run_block, .context = &check});
    }
}
