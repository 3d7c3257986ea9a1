// One numbering for all that an instruction can read or write.
#ifndef WAVESMITH_IR_REGISTERS_H
#define WAVESMITH_IR_REGISTERS_H

#include "base/buffer.h"
#include "isa/generated_enums.h"

enum {
    FIRST_VGPR = 0, // Of all banks.
    FIRST_AGPR = 1024,
    FIRST_SGPR = FIRST_AGPR + 256,
    FIRST_TTMP = FIRST_SGPR + 112,
    FIRST_SPECIAL = FIRST_TTMP + 16, // In the order of enum special_register.
    FIRST_HWREG = FIRST_SPECIAL + 32,
    FIRST_NAMED = FIRST_HWREG + 64, // Registers that have no place yet; see ir_name_registers().
    FIRST_SPARE = UINT16_MAX - 15,  // No instruction has these, so an analysis may give them a meaning.
};

#define SPECIAL(name) (FIRST_SPECIAL + SPECIAL_REGISTER_##name)

struct span {
    uint16_t first, count;
};

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

static inline bool span_covers(struct span outer, struct span inner)
{
    return outer.first <= inner.first && outer.first + outer.count >= inner.first + inner.count;
}

// Appends a name such as "v[4:7]" for the registers that both spans have.
void append_shared_registers(struct buffer *out, struct span a, struct span b);

#endif
