#include "asm/source/literal.h"

#include "asm/source/cursor.h"
#include "base/bytes.h"
#include "base/plain_locale.h"

#include <math.h>
#include <stdlib.h>

enum { FLOAT_COST = 48 };

static const char *skip_digits(const char *p, unsigned base)
{
    while (hex_digit_value(*p) < base)
        p++;
    return p;
}

bool starts_float(const char *p)
{
    if (*p == '.') {
        const char *end = skip_digits(p + 1, 10);
        return end > p + 1 && (!char_is(*end, CHAR_NAME) || (*end | 0x20) == 'e');
    }
    const bool is_hex = p[0] == '0' && (p[1] | 0x20) == 'x';
    p = is_hex ? skip_digits(p + 2, 16) : skip_digits(p, 10);
    return *p == '.' || (*p | 0x20) == (is_hex ? 'p' : 'e');
}

static unsigned read_base(const char **p)
{
    const char *text = *p;
    if (text[0] != '0')
        return 10;
    const bool is_hex = (text[1] | 0x20) == 'x';
    // Without a digit after it, "0b" means the label "0:".
    if (!is_hex && ((text[1] | 0x20) != 'b' || !char_is(text[2], CHAR_DIGIT)))
        return 8;
    *p += 2;
    return is_hex ? 16 : 2;
}

bool asm_read_wide_integer(struct assembler *as, struct wide_integer *out)
{
    const char *start = asm_peek(as);
    if (!char_is(*start, CHAR_DIGIT))
        return asm_expected(as, "an integer");
    const char *p = start;
    const unsigned base = read_base(&p);
    const char *first_digit = p;
    *out = (struct wide_integer){0};
    for (unsigned digit; (digit = hex_digit_value(*p)) < base; p++) {
        const uint64_t bottom = (out->low & UINT32_MAX) * base + digit;
        const uint64_t middle = (out->low >> 32) * base + (bottom >> 32);
        out->low = middle << 32 | (bottom & UINT32_MAX);
        if (__builtin_mul_overflow(out->high, base, &out->high) ||
            __builtin_add_overflow(out->high, middle >> 32, &out->high))
            return asm_error(as, start, "this number has more than 128 bits");
    }
    if (p == first_digit || char_is(*p, CHAR_DIGIT))
        return asm_error(as, p, "expected %s",
                         base == 16  ? "a hexadecimal digit"
                         : base == 2 ? "a binary digit"
                                     : "an octal digit, as the number starts with 0");
    p += (*p | 0x20) == 'u';
    p += (*p | 0x20) == 'l';
    p += (*p | 0x20) == 'l';
    as->cursor = p;
    return true;
}

bool asm_read_integer(struct assembler *as, uint64_t *out)
{
    const char *start = asm_peek(as);
    struct wide_integer wide = {0};
    if (!asm_read_wide_integer(as, &wide))
        return false;
    *out = wide.low;
    return !wide.high || asm_error(as, start, "this number has more than 64 bits");
}

bool asm_read_float(struct assembler *as, unsigned size, uint64_t *bits)
{
    const char *start = asm_peek(as);
    asm_charge(as, FLOAT_COST);
    char *end;
    bool is_infinite;
    if (size == sizeof(float)) {
        const float value = strtof_l(start, &end, plain_locale());
        *bits = load32(&value);
        is_infinite = isinf(value);
    } else {
        const double value = strtod_l(start, &end, plain_locale());
        *bits = load64(&value);
        is_infinite = isinf(value);
    }
    if (end == start || !char_is(*start, CHAR_NAME))
        return asm_expected(as, "a floating-point number");
    if (is_infinite && lower_case(*start) != 'i' && !as->options->allow_truncation)
        return asm_error(as, start, "this number is too large for a float of %u bytes", size);
    as->cursor = end;
    return true;
}

bool asm_read_character(struct assembler *as, int64_t *out)
{
    const char *start = as->cursor;
    const bool escaped = start[1] == '\\';
    const char *byte = start + 1 + escaped;
    if (!*byte || *byte == '\n' || byte[1] != '\'')
        return asm_error(as, start, "single quotes hold one character; a string goes in double quotes");
    const int meaning = escaped ? simple_escape(*byte) : -1;
    // LLVM drops the backslash, so the escapes of C that it lacks, such as '\0', get another value.
    if (escaped && (char_is(*byte, CHAR_DIGIT) || strchr("aevx", *byte)) && !as->options->allow_truncation)
        return asm_error(as, start, "a character takes the escapes \\b \\f \\n \\r \\t; write any other as a number");
    *out = meaning < 0 ? (signed char)*byte : meaning;
    as->cursor = byte + 2;
    return true;
}
