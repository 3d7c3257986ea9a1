// Hexadecimal numbers of a fixed width, which listings have several of on every line.
#ifndef WAVESMITH_DIS_HEX_H
#define WAVESMITH_DIS_HEX_H

#include "base/bytes.h"

enum letter_case { UPPER_CASE = 'A' - '9' - 1, LOWER_CASE = 'a' - '9' - 1 };

typedef int8_t hex_digits __attribute__((vector_size(16)));

// The digits of two words at once, one in each lane.
static inline hex_digits hex_digits_of(uint32_t first, uint32_t second, enum letter_case letters)
{
    typedef uint64_t two_halves __attribute__((vector_size(16)));
    const two_halves bytes = {__builtin_bswap64((uint64_t)first << 32 | second), 0};
    const hex_digits values = 15 & __builtin_shufflevector((hex_digits)(bytes >> 4), (hex_digits)bytes, 0, 16, 1, 17, 2,
                                                           18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    return values + '0' + ((values > 9) & (int8_t)letters);
}

static inline char *put_hex8(char *out, uint32_t value, enum letter_case letters)
{
    const hex_digits digits = hex_digits_of(value, 0, letters);
    return (char *)memcpy(out, &digits, 8) + 8;
}

static inline void put_hex2(char *out, uint8_t byte)
{
    const hex_digits digits = hex_digits_of(byte, 0, LOWER_CASE);
    memcpy(out, (const char *)&digits + 6, 2);
}

// For the column of text beside a dump of bytes.
static inline char byte_as_letter(uint8_t byte)
{
    return (char)(byte >= ' ' && byte <= '~' ? byte : '.');
}

// Writes a string literal without its NUL.
#define PUT_TEXT(out, literal) ((char *)memcpy((out), "" literal, sizeof(literal) - 1) + sizeof(literal) - 1)

#endif
