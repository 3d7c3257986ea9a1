// The fast path of print_instruction_exact(): most instructions are seen to be exact without parsing their text.
#ifndef WAVESMITH_SYNTAX_PLAIN_H
#define WAVESMITH_SYNTAX_PLAIN_H

#include "base/buffer.h"
#include "codec/instruction.h"

// True only if print_instruction()'s text assembles to the same bytes, here and (but for llvm_gaps.h) in LLVM.
// False says nothing.
bool is_plainly_exact(const struct target *target, const struct instruction *instruction);

// The fast path of disassembly to source. Appends a line for each of some plain instructions from `code` on, and
// returns where it stopped: before `stop`, `stop_word` and any use of an address, at the latest. It reads up to `end`.
const char *print_plain_lines(const struct target *target, const char *code, const char *stop, const char *end,
                              uint32_t stop_word, struct buffer *text);

#endif
