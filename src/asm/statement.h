// The statement loop.
#ifndef WAVESMITH_ASM_STATEMENT_H
#define WAVESMITH_ASM_STATEMENT_H

#include "asm/assembler.h"

// Reads to the end of the source.
void run_statements(struct assembler *as);

// The rest of "name = expression", from the expression on. `where` is at the name.
bool read_assignment(struct assembler *as, struct slice name, const char *where);

#endif
