// Whether a person is watching an output.
#ifndef WAVESMITH_CLI_IO_TERMINAL_H
#define WAVESMITH_CLI_IO_TERMINAL_H

#include <stdbool.h>

bool is_terminal(int descriptor);

// True on a terminal, unless NO_COLOR is set or TERM is "dumb".
bool wants_colour(int descriptor);

#endif
