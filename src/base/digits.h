// Numbers to text without printf. Each function writes at `out` and returns the end.
#ifndef WAVESMITH_BASE_DIGITS_H
#define WAVESMITH_BASE_DIGITS_H

#include <stdint.h>

// The most bytes that a function here touches; that can be more than it returns.
enum { DIGITS_CAPACITY = 24 };

char *put_long_unsigned(char *out, uint64_t value);

// Most numbers in instructions are one digit.
static inline char *put_unsigned(char *out, uint64_t value)
{
    *out = (char)('0' + value);
    return value < 10 ? out + 1 : put_long_unsigned(out, value);
}

char *put_signed(char *out, int64_t value);

// "0x" and lower-case digits, without leading zeros.
char *put_hex(char *out, uint64_t value);

#endif
