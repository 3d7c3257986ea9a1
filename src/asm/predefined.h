// The symbols that describe the target and count the registers that instructions have named.
#ifndef WAVESMITH_ASM_PREDEFINED_H
#define WAVESMITH_ASM_PREDEFINED_H

#include "asm/assembler.h"

// A source may turn out to be for an older code object than the options said. If `name`, which is undefined, is one of
// the older set, this defines it.
void predefine_on_demand(struct assembler *as, struct slice name);

// Raises the counts to what the instruction names.
bool count_registers(struct assembler *as, const struct parsed_instruction *parsed);

#endif
