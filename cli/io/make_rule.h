// How a file name is spelt in a make rule.
#ifndef WAVESMITH_CLI_IO_MAKE_RULE_H
#define WAVESMITH_CLI_IO_MAKE_RULE_H

#include "base/buffer.h"

// Make reads a name differently in each of these places.
enum make_place { MAKE_TARGET, MAKE_FIRST_PREREQUISITE, MAKE_PREREQUISITE };

// Appends the name so that GNU make reads it back. Returns false if no spelling does that.
bool append_make_name(struct buffer *rule, const char *name, enum make_place place);

#endif
