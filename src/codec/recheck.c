#include "codec/recheck.h"

#include "codec/rules.h"

// Gives the assembler's own rules the registers that the parser would have given them.
bool passes_rules(const struct target *target, const struct instruction *instruction, unsigned scalars)
{
    if (instruction->second && scalars <= DUAL_BUS_LIMIT)
        return !find_dual_conflict(target, instruction).is_found;
    const struct form *halves[] = {instruction->form, instruction->second};
    struct instruction copy = *instruction;
    // Most of an encoder is written before it is read, and clearing it would take longer than the rules do.
    struct encoder encoder;
    encoder.target = target;
    encoder.instruction = &copy;
    encoder.form = halves[halves[1] != NULL];
    encoder.scalar_reads = scalars;
    encoder.allow_truncation = encoder.lenient = false;
    encoder.doubt = DOUBT_NONE;
    if (!halves[1] && rules_surely_hold(&encoder))
        return true;
    struct argument arguments[2][MAX_OPERANDS];
    for (size_t half = 0; half < 2 && halves[half]; half++) {
        const struct layout *layout = form_layout(halves[half]);
        for (size_t i = 0; i < layout->operand_count; i++) {
            const struct slot *slot = layout_slot(layout, i);
            const unsigned code = slot->notation == NOTATION_REGISTER ? get_code(instruction, slot) : VCC_CODE;
            struct argument *argument = &arguments[half][i];
            argument->classes =
                code < VGPR_CODE ? 1U << target->scalar_codes[WIDTH_ONE][code].operand_class : CLASS(VGPR);
            argument->code = (uint16_t)code;
            argument->count = slot->count;
            encoder.arguments[half][i] = argument;
        }
    }
    return check_buffer_address(&encoder) && check_other_rules(&encoder) && encoder.doubt == DOUBT_NONE;
}

uint8_t count_safe_reads(const struct target *target, const struct form *form)
{
    struct instruction instruction = {.form = form};
    struct encoder encoder = {.target = target, .instruction = &instruction, .form = form};
    while (encoder.scalar_reads <= MAX_OPERANDS && rules_surely_hold(&encoder))
        encoder.scalar_reads++;
    return (uint8_t)encoder.scalar_reads;
}
