// What the printers of operands and values share. Each writes at `out` and returns the end.
#ifndef WAVESMITH_SYNTAX_PRINTER_H
#define WAVESMITH_SYNTAX_PRINTER_H

#include "base/digits.h"
#include "codec/fields.h"

struct printer {
    const struct target *target;
    const struct instruction *instruction;
    struct slice symbol;
    bool is_explicit; // Spell out what LLVM's text leaves open: numbers for symbolic values, lit() around literals.
};

char *print_whole(const struct printer *printer, char *out);

// An inline constant or the literal, in an operand of the slot's type.
char *print_constant(const struct printer *printer, const struct slot *slot, unsigned code, char *out);
char *print_word(const struct printer *printer, uint32_t word, char *out);

static inline char *put_slice(char *out, struct slice text)
{
    return (char *)memcpy(out, text.data, text.size) + text.size;
}

static inline char *put_text(char *out, const char *text)
{
    return put_slice(out, slice_of(text));
}

static inline char *put_suffix(char *out, enum suffix suffix)
{
    static const char texts[SUFFIX_COUNT][16] = SUFFIX_TEXTS;
    static const uint8_t sizes[SUFFIX_COUNT] = {0, 4, 4, 5, 4, 8};
    return (char *)memcpy(out, texts[suffix], 8) + sizes[suffix];
}

// For a name in a fixed-size array: one wide copy is quicker than an exact one.
#define PUT_NAME(out, name) ((char *)memcpy((out), (name), sizeof(name)) + strlen(name))

#endif
