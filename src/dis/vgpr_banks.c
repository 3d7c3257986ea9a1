#include "dis/vgpr_banks.h"

#include "base/digits.h"
#include "base/scan.h"
#include "dis/hex.h"
#include "isa/generated_tables.h"

enum { BANK_SIZE = 256 };

unsigned vgpr_banks_after(const struct target *target, const struct instruction *instruction, unsigned banks)
{
    const enum instruction_class class = instruction_class(instruction);
    if (class != INSTRUCTION_CLASS_CONTROL && class != INSTRUCTION_CLASS_BRANCH && class != INSTRUCTION_CLASS_WAIT)
        return banks;
    for (const struct vgpr_bank_change_row *row = vgpr_bank_change_table;
         row < vgpr_bank_change_table + VGPR_BANK_CHANGE_ROWS; row++) {
        struct operand operands[INSTRUCTION_MAX_OPERANDS];
        if (strcmp(instruction_mnemonic(instruction), row->mnemonic) != 0)
            continue;
        if (row->effect == BANK_EFFECT_SETS && instruction_operands(target, instruction, operands))
            return (uint8_t)operands[0].value;
        return row->effect == BANK_EFFECT_KEEPS ? banks : 0;
    }
    const bool ends_block =
        instruction_has_trait(instruction, TRAIT_ENDS_PROGRAM) ||
        (instruction_has_trait(instruction, TRAIT_JUMPS) && !instruction_has_trait(instruction, TRAIT_CALL));
    return ends_block ? 0 : banks;
}

static unsigned bank_of(const struct instruction *instruction, const struct operand *operand, bool follows_constant,
                        unsigned banks)
{
    for (const struct vgpr_bank_operand_row *row = vgpr_bank_operand_table;
         row < vgpr_bank_operand_table + VGPR_BANK_OPERAND_ROWS; row++)
        if (row->classes >> instruction_class(instruction) & 1 && strcmp(row->name, operand->name) == 0)
            return banks >> (row->bit + 2 * (follows_constant && operand->flags & OPERAND_READ &&
                                             !(operand->flags & OPERAND_WRITTEN))) &
                   3;
    return 0;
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

static char *put_comment(char *out, const struct operand *operand, unsigned bank, const char *name_end)
{
    const unsigned first = bank * BANK_SIZE + operand->index;
    out = PUT_TEXT(out, " /*v");
    if (operand->count > 1)
        out = PUT_TEXT(put_unsigned(PUT_TEXT(put_unsigned(PUT_TEXT(out, "["), first), ":"), first + operand->count - 1),
                       "]");
    else
        out = put_unsigned(out, first);
    if (name_end[-2] == '.')
        out = (char *)memcpy(out, name_end - 2, 2) + 2;
    return PUT_TEXT(out, "*/");
}

char *add_bank_comments(const struct target *target, const struct instruction *instruction, unsigned banks, char *text,
                        char *end)
{
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = instruction_operands(target, instruction, operands);
    for (size_t i = 0; i < count && text; i++) {
        if (operands[i].kind != OPERAND_VGPR || operands[i].flags & OPERAND_IMPLICIT ||
            !(text = skip_to_vgpr(text, end)))
            continue;
        const unsigned bank = bank_of(instruction, &operands[i], i && strcmp(operands[i - 1].name, "k") == 0, banks);
        if (!bank)
            continue;
        char comment[32 + DIGITS_CAPACITY];
        const size_t size = (size_t)(put_comment(comment, &operands[i], bank, text) - comment);
        memmove(text + size, text, (size_t)(end - text));
        text = (char *)memcpy(text, comment, size) + size;
        end += size;
    }
    return end;
}
