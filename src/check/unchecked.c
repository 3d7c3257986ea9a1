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
_Static_assert(UNCHECKED_ROWS < 16, "a set of rows has a bit for each, and one to spare");

enum { IS_WORKED_OUT = 1 << UNCHECKED_ROWS };

static unsigned blind_spots_of_exit(const struct ir_program *program, const struct ir_block *block)
{
    unsigned spots = 0;
    if (block->exit == IR_RETURNS && !block->is_convention_return && block->routine == NO_BLOCK &&
        block->function->kernel)
        spots |= 1U << COMPUTED_JUMPS;
    if (block->exit == IR_CALLS && (!block->jump_count || program->jumps.items[block->first_jump].to == NO_INSTRUCTION))
        spots |= 1U << UNKNOWN_CALLEES;
    return spots;
}

static unsigned blind_spots_of_operands(const struct ir_program *program, const struct ir_instruction *instruction)
{
    unsigned spots = 0;
    FOR_OPERANDS (program, instruction, operand) {
        const unsigned banks = operand->bank == MODE_COUNT ? 1 : mode_values(instruction->modes, operand->bank);
        spots |= (operand->roles & ROLE(INDEXED) ? 1U << INDEXED_REGISTERS : 0) |
                 (banks & (banks - 1) ? 1U << UNSURE_BANKS : 0);
    }
    return spots;
}

// The rows that select the instruction. `of_form` keeps those that can hold for its form, and starts as 0.
static unsigned rows_of(const struct target *target, const struct instruction *code, uint16_t *of_form)
{
    if (!*of_form) {
        *of_form = IS_WORKED_OUT;
        FOR_ROWS (unchecked, row)
            if (target_meets(target, row->when) && selects_form(&row->which, code->form))
                *of_form |= (uint16_t)(1U << (row - unchecked_table));
    }
    unsigned rows = 0;
    FOR_BITS (*of_form &(IS_WORKED_OUT - 1U), row)
        rows |= (unsigned)passes_tests(&unchecked_table[row].which, code) << row;
    return rows;
}

size_t list_unchecked(const struct ir_program *program, const char *out[MOST_UNCHECKED])
{
    uint16_t rows_by_form[FORM_COUNT] = {0};
    unsigned rows = 0;
    unsigned spots = 0;
    FOR_BLOCKS (program, block) {
        spots |= block->is_reached ? blind_spots_of_exit(program, block) : 0;
        FOR_INSTRUCTIONS (program, block, instruction) {
            const struct instruction *code = &instruction->code;
            rows |= code->form ? rows_of(program->target, code, &rows_by_form[code->form - all_forms]) : 0;
            // In the initial modes, no bank is unsure.
            if (block->is_reached && (instruction->modes != INITIAL_MODES || !(spots >> INDEXED_REGISTERS & 1)))
                spots |= blind_spots_of_operands(program, instruction);
        }
    }
    size_t count = 0;
    FOR_BITS (rows, row)
        if (!count || strcmp(out[count - 1], unchecked_table[row].what) != 0)
            out[count++] = unchecked_table[row].what;
    FOR_BITS (spots, spot)
        out[count++] = blind_spots[spot];
    return count;
}
