// The lexical rules that instructions and directives share. There is no token stream: parsers move a pointer.
//
// Every scanned text ends in a NUL that is followed by SCAN_PADDING more, so that scanners need no end
// pointer and may load whole words.
#ifndef WAVESMITH_BASE_SCAN_H
#define WAVESMITH_BASE_SCAN_H

#include "base/slice.h"

#include <stdint.h>

enum { SCAN_PADDING = 64 };

enum char_class { CHAR_BLANK = 1, CHAR_DIGIT = 2, CHAR_NAME_START = 4, CHAR_NAME = 8, CHAR_ENDS_STATEMENT = 16 };

extern const uint8_t char_classes[256];

static inline bool char_is(char c, unsigned classes)
{
    return char_classes[(unsigned char)c] & classes;
}

// `p` is at "/*". Returns the place after "*/", or `p` itself if the comment never closes.
const char *skip_block_comment(const char *p);

// Skips blanks and block comments. A block comment may span lines without ending the statement.
static inline const char *skip_blanks(const char *p)
{
    for (;;) {
        while (char_is(*p, CHAR_BLANK))
            p++;
        if (p[0] != '/' || p[1] != '*')
            return p;
        const char *after = skip_block_comment(p);
        if (after == p)
            return p;
        p = after;
    }
}

// True at a line end, at the end of the text, and at a comment that runs to the end of the line.
static inline bool at_statement_end(const char *p)
{
    return char_is(*p, CHAR_ENDS_STATEMENT) || (p[0] == '/' && p[1] == '/');
}

// The identifier at `p`; empty if there is none.
static inline struct slice scan_name(const char *p)
{
    const char *end = p;
    if (char_is(*end, CHAR_NAME_START))
        while (char_is(*end, CHAR_NAME))
            end++;
    return slice_between(p, end);
}

// 0 to 15, or more than 15 for a character that is no hexadecimal digit.
static inline unsigned hex_digit_value(char c)
{
    const unsigned letter = (unsigned)(c | 0x20) - 'a';
    return char_is(c, CHAR_DIGIT) ? (unsigned)(c - '0') : letter < 6 ? letter + 10 : 16;
}

#endif
