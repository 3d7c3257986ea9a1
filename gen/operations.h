// Operations: one name for what an instruction does, whatever its encoding, generation and mnemonic.
#ifndef WAVESMITH_GEN_OPERATIONS_H
#define WAVESMITH_GEN_OPERATIONS_H

#include "description.h"

// Makes `enum operation`, and sets the operation of each row.
void name_operations(struct description *description);

#endif
