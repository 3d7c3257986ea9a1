// The lexical rules that instructions and directives share. There is no token stream: parsers move a pointer.
//
// Every scanned text ends in a NUL that is followed by SCAN_PADDING more, so that scanners need no end
// pointer and may load whole words.
#ifndef WAVESMITH_BASE_SCAN_H
#define WAVESMITH_BASE_SCAN_H

#include "base/bytes16.h"
#include "base/slice.h"

#include <stdint.h>

enum { SCAN_PADDING = 64 };

enum char_class {
    CHAR_BLANK = 1,
    CHAR_DIGIT = 2,
    CHAR_NAME_START = 4,
    CHAR_NAME = 8,
    CHAR_ENDS_STATEMENT = 16,
    CHAR_SLASH = 32,
};

extern const uint8_t char_classes[256];

static inline bool char_is(char c, unsigned classes)
{
    return char_classes[(unsigned char)c] & classes;
}

// `p` is at "/*". Returns the place after "*/", or `p` itself if the comment never closes.
const char *skip_block_comment(const char *p);

// Does the work of skip_blanks() where there is more to skip than one blank.
const char *skip_wide_blanks(const char *p);

// Skips blanks and block comments. A block comment may span lines without ending the statement.
static inline const char *skip_blanks(const char *p)
{
    if (!char_is(*p, CHAR_BLANK | CHAR_SLASH))
        return p;
    return *p != '/' && !char_is(p[1], CHAR_BLANK | CHAR_SLASH) ? p + 1 : skip_wide_blanks(p);
}

// True at a line end, at the end of the text, and at a comment that runs to the end of the line.
static inline bool at_statement_end(const char *p)
{
    return char_is(*p, CHAR_ENDS_STATEMENT) || (p[0] == '/' && p[1] == '/');
}

// How many of the 16 bytes at `p` come before any other than a letter, a digit, '_' or '.'.
static inline size_t count_name_letters(const char *p)
{
    const unsigned_bytes16 c = load_bytes16(p);
    return first_match(~(in_range(c | 0x20, 'a', 'z') | in_range(c, '0', '9') | (c == '_') | (c == '.')));
}

// The first byte at or after `p` that is not CHAR_NAME.
static inline const char *skip_name(const char *p)
{
    for (;;) {
        p += count_name_letters(p);
        if (USUALLY(!char_is(*p, CHAR_NAME)))
            return p;
        p++;
    }
}

// The identifier at `p`; empty if there is none.
static inline struct slice scan_name(const char *p)
{
    return slice_between(p, char_is(*p, CHAR_NAME_START) ? skip_name(p) : p);
}

// Whether scanned text is the name in a table's array, which is filled up with zeros. Whole words are compared.
static inline bool is_row_name(struct slice text, const char *name, size_t capacity)
{
    if (text.size - 1 >= capacity - 1)
        return false;
#pragma GCC unroll 8
    for (size_t at = 0; at < capacity; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, name + at, capacity - at < sizeof word ? capacity - at : sizeof word);
        const size_t left = text.size > at ? text.size - at : 0;
        if (word != (load64(text.data + at) & prefix_mask(left < sizeof word ? (ptrdiff_t)left : 8)))
            return false;
    }
    return true;
}
#define NAMES_ROW(text, row) is_row_name(text, (row)->name, sizeof(row)->name)

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

// 0 to 15, or more than 15 for a character that is no hexadecimal digit.
static inline unsigned hex_digit_value(char c)
{
    const unsigned letter = (unsigned)(c | 0x20) - 'a';
    return char_is(c, CHAR_DIGIT) ? (unsigned)(c - '0') : letter < 6 ? letter + 10 : 16;
}

// Reads up to eight hexadecimal digits without a loop, since their count is as good as random.
static inline const char *scan_hex_word(const char *p, uint64_t *value)
{
    const uint64_t ones = UINT64_MAX / 255;
    const unsigned_bytes16 c = load_bytes16(p);
    const unsigned run = first_match(~(in_range(c, '0', '9') | in_range(c | 0x20, 'a', 'f')));
    const unsigned count = run < 8 ? run : 8;
    const uint64_t text = load64(p) & prefix_mask(count);
    uint64_t digits = __builtin_bswap64((text & 15 * ones) + 9 * (text >> 6 & ones));
    digits = (digits | digits >> 4) & 0x00ff00ff00ff00ffU;
    digits = (digits | digits >> 8) & 0x0000ffff0000ffffU;
    *value = (uint64_t)(uint32_t)(digits | digits >> 16) >> (32 - 4 * count);
    return p + count;
}

// Reads a decimal or hexadecimal integer of up to 16 digits, and returns its end. NULL for anything else, such as an
// octal number, a float or the label "1f".
static inline const char *scan_integer(const char *p, uint64_t *value)
{
    *value = (uint64_t)(unsigned char)*p - '0';
    if (*value > 9)
        return NULL;
    if (!char_is(p[1], CHAR_NAME))
        return p + 1;
    const char *digits = p;
    if (*value) {
        for (p++; char_is(*p, CHAR_DIGIT); p++)
            *value = 10 * *value + (uint64_t)(*p - '0');
    } else if (p[1] == 'x') {
        for (p = scan_hex_word(digits += 2, value); RARELY(char_is(*p, CHAR_NAME)) && hex_digit_value(*p) < 16; p++)
            *value = *value << 4 | hex_digit_value(*p);
    }
    return (size_t)(p - digits) - 1 < 16 && !char_is(*p, CHAR_NAME) ? p : NULL;
}

#endif
