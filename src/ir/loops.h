// The loops of a program, and how they nest.
#ifndef WAVESMITH_IR_LOOPS_H
#define WAVESMITH_IR_LOOPS_H

#include "ir/ir.h"

struct ir_loop_place {
    uint32_t head;  // Of the innermost loop around the block, other than its own; or NO_BLOCK.
    uint32_t depth; // How many loops it is in, with its own.
    bool is_head;
};

// One for each block. A loop with several ways in has as its head the block that a search from the root meets first.
// Calls are passed over. The caller may free the result.
struct ir_loop_place *find_loops(const struct ir_program *program);

#endif
