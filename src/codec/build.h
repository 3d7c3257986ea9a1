// Makes an instruction from structures, without text.
#ifndef WAVESMITH_CODEC_BUILD_H
#define WAVESMITH_CODEC_BUILD_H

#include "codec/operands.h"
#include "codec/refusal.h"

// What instruction_mnemonic() with instruction_suffix(), instruction_operands() and instruction_modifiers() give builds
// the same instruction again, less any bits that its text would not show. Implicit operands are ignored, and so are an
// operand's name, type and access flags. The value of a constant or literal is its bits in the operand's own format.
struct recipe {
    const char *mnemonic;        // May have a suffix such as _e64.
    const char *second_mnemonic; // For dual issue, with OPERAND_SECOND_HALF on its operands; else NULL.
    const struct operand *operands;
    size_t operand_count;
    const struct named_modifier *modifiers;
    size_t modifier_count;
};

// Takes the first form that fits, as the assembler does. `error` must start zeroed.
bool build_instruction(const struct target *target, const struct recipe *recipe, struct instruction *out,
                       struct message *error);

#endif
