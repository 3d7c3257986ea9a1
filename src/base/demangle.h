// C++ names as people write them.
#ifndef WAVESMITH_BASE_DEMANGLE_H
#define WAVESMITH_BASE_DEMANGLE_H

#include "base/buffer.h"

// Appends printable text, or nothing and returns false if the name is not mangled or is absurdly long.
bool append_demangled(struct buffer *out, struct slice name);

#endif
