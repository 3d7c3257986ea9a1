// The fast path of print_instruction_exact(): most instructions are seen to be exact without parsing their text.
#ifndef WAVESMITH_SYNTAX_FAST_PLAIN_H
#define WAVESMITH_SYNTAX_FAST_PLAIN_H

#include "codec/plans.h"

// True only if print_instruction()'s text assembles to the same bytes, here and (but for llvm_gaps.h) in LLVM.
// False says nothing.
bool is_plainly_exact(const struct target *target, const struct instruction *instruction);

// Its parts, for print_cache.h. The first holds for every instruction of a form or for none.
bool is_plain_form(const struct target *target, const struct form *form);

// Settles a plan's doubt about an operand whose code is of this kind.
bool is_plain_operand(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                      unsigned kind);

static inline uint16_t misaligned_kinds(const struct target *target)
{
    return target_has(target, FEATURE_ALIGNED_TUPLES) ? CODE_ODD_RUN : 0;
}

#endif
