#include "base/digits.h"

char *put_unsigned(char *out, uint64_t value)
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

char *put_hex(char *out, uint64_t value)
{
    *out++ = '0';
    *out++ = 'x';
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[(value >> shift) & 15];
    return out;
}
