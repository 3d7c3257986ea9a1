// Which of its sources an instruction can do without. Compilers copy and merge undefined values, and pad vectors with
// them, so not every read of an unset register is a fault.
#ifndef WAVESMITH_CHECK_LAUNCH_TOLERANCE_H
#define WAVESMITH_CHECK_LAUNCH_TOLERANCE_H

#include "check/launch/launch.h"

// One half of a dual-issue instruction, or the whole of another.
struct half {
    const struct ir_instruction *instruction;
    const struct form *form;
    const struct ir_operand *first, *end;
};

// Zero-initialise to start.
struct tolerance_cache {
    struct known_form {
        const struct form *form;
        enum tolerance tolerance;
    } forms[251]; // A prime, since related forms lie at even distances.
};

// By isa/launch.isa, with what depends on the operands settled: it is neither `cancels` nor `masks`.
enum tolerance tolerance_of(struct tolerance_cache *cache, const struct target *target, struct half half);

// Whether the result is undefined if those registers of the source are that have a bit in `unset`, as some do.
bool needs_source(const struct launch *launch, struct half half, enum tolerance tolerance,
                  const struct ir_operand *source, uint64_t unset);

#endif
