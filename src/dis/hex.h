// Hexadecimal numbers of a fixed width, which listings have several of on every line.
#ifndef WAVESMITH_DIS_HEX_H
#define WAVESMITH_DIS_HEX_H

#include "base/bytes.h"

enum letter_case { UPPER_CASE = 'A' - '9' - 1, LOWER_CASE = 'a' - '9' - 1 };

// All eight digits are made at once, one in each byte of a word.
static inline char *put_hex8(char *out, uint32_t value, enum letter_case letters)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t digits = value;
    digits = (digits | digits << 16) & 0x0000ffff0000ffff;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
    digits = (digits | digits << 4) & 0x0f * ones;
    const uint64_t is_letter = (digits + 6 * ones) >> 4 & ones;
    store64(out, __builtin_bswap64(digits + '0' * ones + is_letter * letters));
    return out + 8;
}

// Writes a string literal without its NUL.
#define PUT_TEXT(out, literal) ((char *)memcpy((out), "" literal, sizeof(literal) - 1) + sizeof(literal) - 1)

#endif
