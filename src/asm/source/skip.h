// Passing over text without parsing it: lines, strings and block comments, 16 bytes at a time.
// `end` is the end of the source, which tells its NUL from one in a comment.
#ifndef WAVESMITH_ASM_SOURCE_SKIP_H
#define WAVESMITH_ASM_SOURCE_SKIP_H

#include "base/scan.h"

// The start of the next line.
static inline const char *skip_line(const char *p, const char *end)
{
    for (;;) {
        const unsigned_bytes16 c = load_bytes16(p);
        const unsigned size = first_match((c == '\n') | (c == '\r') | (c == 0));
        p += size;
        if (size == 16)
            continue;
        if (*p)
            return p + 1 + (p[0] == '\r' && p[1] == '\n');
        if (p >= end)
            return end;
        p++;
    }
}

// skip_line() for the rest of a line that is ASCII text and has a line end. NULL for any other.
static inline const char *skip_plain_line(const char *p)
{
    for (;;) {
        const bytes16 c = (bytes16)load_bytes16(p);
        const unsigned size = first_match((c <= '\r') & (c != '\t'));
        p += size;
        if (size < 16)
            return USUALLY(*p == '\n') ? p + 1 : *p == '\r' ? p + 1 + (p[1] == '\n') : NULL;
    }
}

// `p` is at a double quote. The place after the closing one, or NULL if there is none.
const char *skip_string(const char *p, const char *end);

// `p` is at a quote or a slash. Skips the string, character or block comment that starts there, or else one byte.
// A string that never ends takes its line, and such a comment all the rest.
const char *skip_enclosed(const char *p, const char *end);

// The first byte of the statement at `p` that only strings and comments may hold, or NULL.
const char *find_stray_character(const char *p, const char *end);

#endif
