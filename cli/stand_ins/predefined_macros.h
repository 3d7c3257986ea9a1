// The macros that clang defines for amdgcn, but for those that only C can use, such as its types and their limits.
#ifndef WAVESMITH_CLI_STAND_INS_PREDEFINED_MACROS_H
#define WAVESMITH_CLI_STAND_INS_PREDEFINED_MACROS_H

#include "io/preprocessor.h"

// Adds a -D for each. `target` may be NULL.
void predefine_macros(struct memory *memory, const ws_target *target, struct preprocessor *preprocessor);

#endif
