// The one way to write to a file that was read, which may be its only copy.
//
// The new text is synced and then renamed into place. But a new file cannot have the old one's other hard links, and
// may not get its owner or its access list. Such a file is overwritten instead, while a synced backup stands beside it.
#ifndef WAVESMITH_CLI_IO_REWRITE_H
#define WAVESMITH_CLI_IO_REWRITE_H

#include "io/input.h"

// It is refused if the file is read-only, or has changed since it was read. Reports a failure and returns false.
bool replace_input(const struct input *input, struct slice bytes, struct diagnostics *diagnostics);

#endif
