#include "dis/vgpr_banks.h"

#include "base/digits.h"
#include "base/scan.h"
#include "codec/select.h"
#include "dis/hex.h"
#include "ir/effects.h"

ir_modes listed_modes_after(const struct instruction *instruction, ir_modes modes)
{
    if (!form_controls_flow(instruction->form))
        return modes;
    return selects(&listing_forgets_banks_table->which, instruction) ? INITIAL_MODES
                                                                     : modes_after_switch(instruction, modes);
}

// Returns the end of the next VGPR's name, or NULL.
static char *skip_to_vgpr(char *p, const char *end)
{
    while (p + 2 < end && !(!char_is(p[0], CHAR_NAME) && p[1] == 'v' && (p[2] == '[' || char_is(p[2], CHAR_DIGIT))))
        p++;
    if (p + 2 >= end)
        return NULL;
    const bool is_range = p[2] == '[';
    for (p += 3; p < end && (is_range ? p[-1] != ']' : char_is(*p, CHAR_NAME));)
        p++;
    return p;
}

// `banks` has a bit for each that the register may be in.
static char *put_comment(char *out, const struct operand *operand, unsigned banks, const char *name_end)
{
    out = PUT_TEXT(out, " /*");
    FOR_BITS (banks, bank) {
        const unsigned first = (unsigned)bank * VGPR_COUNT + operand->index;
        out = out[-1] == '*' ? PUT_TEXT(out, "v") : PUT_TEXT(out, " or v");
        if (operand->count > 1)
            out = PUT_TEXT(
                put_unsigned(PUT_TEXT(put_unsigned(PUT_TEXT(out, "["), first), ":"), first + operand->count - 1), "]");
        else
            out = put_unsigned(out, first);
        if (name_end[-2] == '.')
            out = (char *)memcpy(out, name_end - 2, 2) + 2;
    }
    return PUT_TEXT(out, "*/");
}

char *add_bank_comments(const struct target *target, const struct instruction *instruction, ir_modes modes, char *text,
                        char *end)
{
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = list_operands(target, instruction, 0, operands);
    const uint8_t first_rows = bank_rows_of(target, instruction->form);
    const uint8_t second_rows = instruction->second ? bank_rows_of(target, instruction->second) : 0;
    for (size_t i = 0; i < count && text; i++) {
        if (operands[i].kind != OPERAND_VGPR || operands[i].flags & OPERAND_IMPLICIT ||
            !(text = skip_to_vgpr(text, end)))
            continue;
        const enum mode mode =
            bank_of(operands[i].flags & OPERAND_SECOND_HALF ? second_rows : first_rows, &operands[i]);
        const unsigned banks = mode == MODE_COUNT ? 1 : mode_values(modes, mode);
        if (banks <= 1)
            continue;
        char comment[LONGEST_BANK_COMMENT + DIGITS_CAPACITY];
        const size_t size = (size_t)(put_comment(comment, &operands[i], banks, text) - comment);
        memmove(text + size, text, (size_t)(end - text));
        text = (char *)memcpy(text, comment, size) + size;
        end += size;
    }
    return end;
}
