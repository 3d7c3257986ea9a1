#include "base/digits.h"

#include "base/bytes.h"

char *put_long_unsigned(char *out, uint64_t value)
{
    char *end = out + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit != out; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

char *put_signed(char *out, int64_t value)
{
    if (value >= 0)
        return put_unsigned(out, (uint64_t)value);
    *out = '-';
    return put_unsigned(out + 1, -(uint64_t)value);
}

// The last `count` digits, all at once: a loop would mispredict the count.
static inline char *put_hex_digits(char *out, uint32_t value, unsigned count)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t digits = value << (32 - 4 * count);
    digits = (digits | digits << 16) & 0x0000ffff0000ffffU;
    digits = (digits | digits << 8) & 0x00ff00ff00ff00ffU;
    digits = (digits | digits << 4) & 15 * ones;
    const uint64_t letters = (digits + 6 * ones) >> 4 & ones;
    store64(out, __builtin_bswap64(digits + '0' * ones + ('a' - '0' - 10) * letters));
    return out + count;
}

char *put_hex(char *out, uint64_t value)
{
    const unsigned count = 16 - (unsigned)__builtin_clzll(value | 1) / 4;
    *out++ = '0';
    *out++ = 'x';
    if (count <= 8)
        return put_hex_digits(out, (uint32_t)value, count);
    return put_hex_digits(put_hex_digits(out, (uint32_t)(value >> 32), count - 8), (uint32_t)value, 8);
}
