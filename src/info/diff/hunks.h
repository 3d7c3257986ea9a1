// Prints where two lists of lines differ.
#ifndef WAVESMITH_INFO_DIFF_HUNKS_H
#define WAVESMITH_INFO_DIFF_HUNKS_H

#include "info/diff/lines.h"

// For code, each group of changes gets the addresses where it starts, and some equal lines around it.
void append_hunks(struct buffer *out, const struct lines *a, const struct lines *b, bool is_code);

#endif
