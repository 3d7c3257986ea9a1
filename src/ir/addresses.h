// Follows addresses that come from the program counter through the scalar registers.
#ifndef WAVESMITH_IR_ADDRESSES_H
#define WAVESMITH_IR_ADDRESSES_H

#include "ir/ir.h"

// Adds a jump for each indirect one whose destination is known. The program is linked, and is so again afterwards.
void add_indirect_jumps(struct ir_program *program);

#endif
