// Names from an input may hold any bytes. These functions keep them text in whatever we write.
#ifndef WAVESMITH_BASE_ESCAPE_H
#define WAVESMITH_BASE_ESCAPE_H

#include "base/buffer.h"

// A string literal of the assembly language, with its quotes. It is plain ASCII.
void append_quoted(struct buffer *out, struct slice bytes);

// For a terminal or a comment: control characters, and bytes that are not UTF-8, become \xNN.
void append_printable(struct buffer *out, struct slice bytes);

// The same for a line of a source, whose tabs stay.
void append_printable_line(struct buffer *out, struct slice line);

// What append_printable() writes, as a string that lives as long as the memory.
const char *printable(struct memory *memory, struct slice bytes);

#endif
