// The parts of an instruction's text, which print.c and print_cache.h put together.
#ifndef WAVESMITH_SYNTAX_PRINT_PARTS_H
#define WAVESMITH_SYNTAX_PRINT_PARTS_H

#include "codec/plans.h"
#include "syntax/printer.h"

// For an operand whose text may not be its code's. Writes a separator after it, or nothing at all if it is not shown.
char *print_doubted_code(const struct printer *printer, const struct slot *slot, const struct known_code *code,
                         char *out);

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

// Or the blank after the name, if no operand has been written from `start` on.
static inline char *drop_last_separator(const char *start, char *out)
{
    return out - 1 - (out != start);
}

#endif
