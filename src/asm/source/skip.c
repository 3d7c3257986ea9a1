#include "asm/source/skip.h"

// How far beyond its first line a string may go on. It bounds the search that a missing quote starts.
enum { LONGEST_STRING_TAIL = 4096 };

const char *skip_string(const char *p, const char *end)
{
    bool spans_lines = false;
    for (p++; p < end && *p != '"'; p++) {
        p += *p == '\\';
        if ((*p == '\n' || *p == '\r') && !spans_lines) {
            spans_lines = true;
            end = end - p > LONGEST_STRING_TAIL ? p + LONGEST_STRING_TAIL : end;
        }
    }
    if (p >= end)
        return NULL;
    // A quote on a later line that a word follows more likely opens the next string than closes this one.
    const char *next = p + 1 + strspn(p + 1, " \t");
    return !spans_lines || at_statement_end(next) || *next == ',' || *next == '/' ? p + 1 : NULL;
}

const char *skip_enclosed(const char *p, const char *end)
{
    if (*p == '"') {
        const char *after = skip_string(p, end);
        return after ? after : p + strcspn(p, "\r\n");
    }
    if (*p == '\'') {
        const char *last = p + 1 + (p[1] == '\\');
        return last + 1 < end && *last != '\n' && last[1] == '\'' ? last + 2 : p + 1;
    }
    if (p[1] != '*')
        return p + 1;
    const char *after = skip_block_comment(p);
    return after == p ? end : after;
}

// In a string that never ends, one was probably meant to end it.
static const char *find_curly_quote(const char *p)
{
    for (; *p && *p != '\n' && *p != '\r'; p++)
        if (!strncmp(p, "\u201c", 3) || !strncmp(p, "\u201d", 3))
            return p;
    return NULL;
}

const char *find_stray_character(const char *p, const char *end)
{
    if (*p == '#')
        return NULL;
    while (p < end && (!*p || !at_statement_end(p))) {
        const unsigned char c = (unsigned char)*p;
        if (c > '~' || (c < ' ' && c != '\t'))
            return p;
        if (c == '"' && !skip_string(p, end))
            return find_curly_quote(p);
        p = c == '"' || c == '\'' || c == '/' ? skip_enclosed(p, end) : p + 1;
    }
    return NULL;
}
