// How many registers the code from a block on names, with the functions that it calls.
#ifndef WAVESMITH_IR_REGISTER_USE_H
#define WAVESMITH_IR_REGISTER_USE_H

#include "ir/ir.h"

enum counted_file { COUNTED_VGPRS, COUNTED_AGPRS, COUNTED_SGPRS, COUNTED_FILES };

struct register_use {
    uint32_t counts[COUNTED_FILES];  // One more than the highest register.
    uint32_t highest[COUNTED_FILES]; // The first instruction that names it.
    bool vcc, flat_scratch;
    bool allocates; // The code sets its own number of VGPRs.
};

// One for each block; zeros for one that is not reached. The caller may free it.
struct register_use *find_register_use(const struct ir_program *program);

#endif
