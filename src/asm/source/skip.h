// Passing over text without parsing it: comments, strings and whole statements, 16 bytes at a time.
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

// `p` is at a double quote. The place after the closing one, or NULL if there is none.
const char *skip_string(const char *p, const char *end);

// `p` is at a quote or a slash. Skips the string, character or block comment that starts there, or else one byte.
// A string that never ends takes its line, and such a comment all the rest.
const char *skip_enclosed(const char *p, const char *end);

// The start of the next statement.
const char *skip_statement(const char *p, const char *end);

// Finds the next statement from `p` on whose first word starts with a dot. Returns that word, or an empty slice at the
// end of the source; *start is where its line starts.
struct slice find_dotted_statement(const char *p, const char *end, const char **start);

// The first byte of the statement at `p` that only strings and comments may hold, or NULL.
const char *find_stray_character(const char *p, const char *end);

#endif
