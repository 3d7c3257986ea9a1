// Legal instructions whose text LLVM 22 refuses, or assembles to other bytes.
#ifndef WAVESMITH_SYNTAX_LLVM_GAPS_H
#define WAVESMITH_SYNTAX_LLVM_GAPS_H

#include "codec/instruction.h"

// May also be true for a neighbour that LLVM gets right. What depends on the spelling is the parser's `beyond_llvm`.
bool is_in_llvm_gap(const struct target *target, const struct instruction *instruction);

#endif
