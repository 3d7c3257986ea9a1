// What the tables of isa/ say of all instructions with one mnemonic. Their patterns are slow, so each is matched once.
#ifndef WAVESMITH_IR_MNEMONIC_H
#define WAVESMITH_IR_MNEMONIC_H

#include "ir/counters.h"

// Instructions whose operand the checks need.
enum special_operand {
    SPECIAL_NONE,
    SPECIAL_NOP,
    SPECIAL_DEPENDENCY_WAIT,
    SPECIAL_CLAUSE,
    SPECIAL_MESSAGE,
    SPECIAL_VGPR_BANKS
};

struct mnemonic_facts {
    uint64_t groups; // 0 until the rest has been worked out.
    uint32_t half;   // The role of its data, if that is half a register.
    struct wait_reader wait;
    const struct matrix_passes_row *passes;
    uint8_t traffic[2]; // Without and with a result.
    uint8_t special;
    bool selects_byte, traps, allocates_vgprs;
};

void learn_mnemonic(const struct target *target, const struct instruction *instruction, struct mnemonic_facts *facts);

bool sets_vgpr_banks(const struct target *target, const struct instruction *instruction);

#endif
