// Bytes that do not belong in source: other encodings, binary files, and characters pasted from documents.
#ifndef WAVESMITH_BASE_CHARACTERS_H
#define WAVESMITH_BASE_CHARACTERS_H

#include "base/slice.h"

// What is wrong with the file, as in "is UTF-16 ...", or NULL. Only its start is looked at.
const char *why_not_source(struct slice text);

// Of a UTF-8 mark at the start, or 0.
size_t byte_order_mark_size(struct slice text);

enum { CHARACTER_DESCRIPTION_CAPACITY = 120 };

// Whether the character at `p` passes for an ASCII one, as a no-break space or a curly quote does.
bool is_lookalike(const char *p);

// The size of the character at `p` if editors show it as a line end though it is neither LF nor CR; otherwise 0.
size_t line_separator_size(const char *p);

// `p` is at a byte that may stand only in a string or a comment. Says what it is and what to write instead.
const char *describe_stray_character(const char *p, char out[CHARACTER_DESCRIPTION_CAPACITY]);

// Tells a source from bare machine code, which nearly always has a zero byte, and is seldom cut into lines if not.
static inline bool has_lines_of_text(struct slice bytes)
{
    return bytes.size && !memchr(bytes.data, 0, bytes.size) && memchr(bytes.data, '\n', bytes.size);
}

#endif
