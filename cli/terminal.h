// What may be sent to a terminal.
#ifndef WAVESMITH_CLI_TERMINAL_H
#define WAVESMITH_CLI_TERMINAL_H

#include "base/buffer.h"

bool is_terminal(int descriptor);

// True on a terminal, unless NO_COLOR is set or TERM is "dumb".
bool wants_colour(int descriptor);

// Appends text from an input. Control characters other than the tab, and bytes that are not UTF-8, become \xNN.
void append_printable(struct buffer *buffer, struct slice text);

static inline bool is_utf8_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

#endif
