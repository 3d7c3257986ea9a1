// The fast path of print_instruction_exact(): most instructions are seen to be exact without parsing their text.
#ifndef WAVESMITH_SYNTAX_PLAIN_H
#define WAVESMITH_SYNTAX_PLAIN_H

#include "codec/instruction.h"

// True only if print_instruction()'s text assembles to the same bytes, here and in LLVM. False says nothing.
bool is_plainly_exact(const struct target *target, const struct instruction *instruction);

#endif
