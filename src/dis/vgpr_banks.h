// The registers that VGPR operands really mean after s_set_vgpr_msb, in the comments that LLVM gives them.
#ifndef WAVESMITH_DIS_VGPR_BANKS_H
#define WAVESMITH_DIS_VGPR_BANKS_H

#include "codec/operands.h"
#include "ir/modes.h"

// The most that the comments add to a text.
enum {
    LONGEST_BANK_COMMENT = 24 * MODE_VALUES,
    BANK_COMMENTS_CAPACITY = LONGEST_BANK_COMMENT * INSTRUCTION_MAX_OPERANDS
};

// The modes that hold after the instruction, as far as a reading in a straight line can tell.
ir_modes listed_modes_after(const struct instruction *instruction, ir_modes modes);

// Turns "v2" into "v2 /*v258*/" in the instruction's text, or where paths disagree "v2 /*v2 or v258*/".
// Returns the new end.
char *add_bank_comments(const struct target *target, const struct instruction *instruction, ir_modes modes, char *text,
                        char *end);

#endif
