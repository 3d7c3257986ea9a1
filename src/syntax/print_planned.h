// The printer's fast path, for loops that inline it: the text of most operands is in a table.
#ifndef WAVESMITH_SYNTAX_PRINT_PLANNED_H
#define WAVESMITH_SYNTAX_PRINT_PLANNED_H

#include "codec/plans.h"
#include "syntax/printer.h"

// Writes a separator after the operand, or nothing at all if the operand is not shown.
char *print_operand(const struct printer *printer, const struct slot *slot, char *out);

char *print_modifiers(const struct printer *printer, const struct layout *layout, char *out);

// With a blank after it.
static inline char *put_mnemonic(char *out, const struct form *form, enum suffix suffix)
{
    const struct slice name = mnemonic_name(form->mnemonic);
    return put_text(put_suffix((char *)memcpy(out, name.data, NAME_PADDING) + name.size, suffix), " ");
}

static inline char *put_code(char *out, const struct known_code *code)
{
    const size_t size = code->size;
    return (char *)memcpy(out, code, sizeof *code) + size;
}

// The operands and the modifiers, after the blank that follows the mnemonic.
__attribute__((always_inline)) static inline char *print_planned(const struct printer *printer, const struct form *form,
                                                                 struct operand_codes codes, char *out)
{
    const struct instruction *instruction = printer->instruction;
    const struct layout *layout = form_layout(form);
    const struct planned_operand *operands = planned_operands(form);
    const struct planned_bits *bits = planned_bits(form);
    const unsigned marked = has_any_bit(instruction, bits->marks) ? UINT16_MAX : 0;
    const bool has_modifiers = bits->shows_modifiers | has_changed_bit(instruction, layout, bits->modifiers);
    const size_t count = layout->operand_count;
    const char *const start = out;
    FOR_PLANNED_OPERANDS (count, i)
        out = codes.of[i]->kind & (operands[i].print_doubts | marked)
                  ? print_operand(printer, layout_slot(layout, i), out)
                  : put_code(out, codes.of[i]);
    out -= 1 + (out != start); // The last separator, or the blank after the name.
    return has_modifiers ? print_modifiers(printer, layout, out) : out;
}

// LLVM's text of an instruction that decode_usual() has given.
__attribute__((always_inline)) static inline char *print_usual(const struct printer *printer,
                                                               struct operand_codes codes, char *out)
{
    const struct form *form = printer->instruction->form;
    return print_planned(printer, form, codes, put_mnemonic(out, form, printed_suffix(form)));
}

#endif
