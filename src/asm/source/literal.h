// Number and character literals at as->cursor. Each function reports an error when it returns false.
#ifndef WAVESMITH_ASM_SOURCE_LITERAL_H
#define WAVESMITH_ASM_SOURCE_LITERAL_H

#include "asm/assembler.h"

struct wide_integer {
    uint64_t low, high;
};

// True if a floating-point number starts at `p`, which is at a digit or a dot.
bool starts_float(const char *p);

// integer = ('0x' HEX_DIGIT+ | '0b' BIT+ | '0' OCTAL_DIGIT* | DIGIT+) ['U'] ['L' ['L']]
bool asm_read_wide_integer(struct assembler *as, struct wide_integer *out);
bool asm_read_integer(struct assembler *as, uint64_t *out);

// A float or an integer, as the bits of a float of `size` bytes: 4 or 8.
bool asm_read_float(struct assembler *as, unsigned size, uint64_t *bits);

// character = "'" ['\'] BYTE "'"
bool asm_read_character(struct assembler *as, int64_t *out);

#endif
