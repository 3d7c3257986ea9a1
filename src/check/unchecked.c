// Says what the checks could not see in a program.
#include "check/check.h"
#include "codec/select.h"

// What only the graph shows.
enum blind_spot { INDEXED_REGISTERS, UNSURE_BANKS, COMPUTED_JUMPS, UNKNOWN_CALLEES, BLIND_SPOT_COUNT };

static const char blind_spots[BLIND_SPOT_COUNT][64] = {
    [INDEXED_REGISTERS] = "the registers that M0 picks",
    [UNSURE_BANKS] = "VGPRs whose bank depends on the path",
    [COMPUTED_JUMPS] = "the paths after jumps whose targets are not known",
    [UNKNOWN_CALLEES] = "what functions do that are called and not known",
};

_Static_assert(UNCHECKED_ROWS + BLIND_SPOT_COUNT <= MOST_UNCHECKED, "list_unchecked() has room for each");

static unsigned blind_spots_of(const struct ir_program *program, const struct ir_block *block)
{
    unsigned spots = 0;
    if (block->exit == IR_RETURNS && !block->is_convention_return && block->routine == NO_BLOCK &&
        block->function->kernel)
        spots |= 1U << COMPUTED_JUMPS;
    if (block->exit == IR_CALLS && (!block->jump_count || program->jumps.items[block->first_jump].to == NO_INSTRUCTION))
        spots |= 1U << UNKNOWN_CALLEES;
    FOR_INSTRUCTIONS (program, block, instruction) {
        FOR_OPERANDS (program, instruction, operand) {
            const unsigned banks = operand->bank == MODE_COUNT ? 1 : mode_values(instruction->modes, operand->bank);
            spots |= (operand->roles & ROLE(INDEXED) ? 1U << INDEXED_REGISTERS : 0) |
                     (banks & (banks - 1) ? 1U << UNSURE_BANKS : 0);
        }
    }
    return spots;
}

static bool has_any(const struct ir_program *program, const struct selector *which)
{
    // The selector's forms lie in a range, which rules most instructions out at once.
    const struct form *first = &all_forms[selected_runs[which->first_run].first];
    const struct form *last = &all_forms[selected_runs[which->first_run + which->run_count - 1].last];
    for (size_t i = 0; i < program->instructions.count; i++) {
        const struct instruction *code = &program->instructions.items[i].code;
        if (code->form && code->form >= first && code->form <= last && selects(which, code))
            return true;
    }
    return false;
}

size_t list_unchecked(const struct ir_program *program, const char *out[MOST_UNCHECKED])
{
    size_t count = 0;
    FOR_ROWS (unchecked, row)
        if (program->blocks.count && !(count && strcmp(out[count - 1], row->what) == 0) &&
            target_meets(program->target, row->when) && has_any(program, &row->which))
            out[count++] = row->what;
    unsigned spots = 0;
    FOR_BLOCKS (program, block)
        spots |= block->is_reached ? blind_spots_of(program, block) : 0;
    FOR_BITS (spots, spot)
        out[count++] = blind_spots[spot];
    return count;
}
