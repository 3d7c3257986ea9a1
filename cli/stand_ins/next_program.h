// The program that a build would have run, had Wavesmith's link not been on the PATH.
#ifndef WAVESMITH_CLI_STAND_INS_NEXT_PROGRAM_H
#define WAVESMITH_CLI_STAND_INS_NEXT_PROGRAM_H

#include "base/memory.h"

// Its path, or NULL. It is entered in the environment as tried, so that no chain of wrappers comes back to it.
const char *claim_next_program(struct memory *memory, const char *name);

#endif
