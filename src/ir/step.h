// An instruction as the checks see it: the registers that it touches, and its place in the tables of isa/.
#ifndef WAVESMITH_IR_STEP_H
#define WAVESMITH_IR_STEP_H

#include "ir/counters.h"
#include "object/code_object.h"

// All that an instruction can read or write has a number.
enum {
    FIRST_VGPR = 0,
    FIRST_AGPR = 1024,
    FIRST_SGPR = FIRST_AGPR + 256,
    FIRST_TTMP = FIRST_SGPR + 112,
    FIRST_SPECIAL = FIRST_TTMP + 16,
    FIRST_HWREG = FIRST_SPECIAL + 32,
    // Memory counts as three more, so that the waits for it need no analysis of their own.
    LDS_CONTENTS = FIRST_HWREG + 64, // LDS stores write it, and barriers read it.
    LDS_ARRIVALS,                    // Loads straight into LDS fill it, and LDS loads read it.
    MEMORY_CONTENTS,                 // Vector stores change it.
    REGISTER_NUMBERS,
};

#define ROLE(name) (UINT32_C(1) << ROLE_##name)
#define HALVES (ROLE(LOW_HALF) | ROLE(HIGH_HALF))
#define GROUP(name) (UINT64_C(1) << HAZARD_GROUP_##name)

struct span {
    uint16_t first, count;
};

struct use {
    struct span registers;
    uint32_t roles;
};

struct step {
    struct place place;
    uint64_t groups; // 0 for bytes that are no instruction.
    uint32_t first_use;
    uint16_t mnemonic;
    uint8_t use_count;
    uint8_t size;
    uint8_t traffic;
    uint8_t wait_states;
    uint8_t passes;
    uint8_t clause_length; // How many instructions after it an s_clause binds.
    bool is_nop : 1;
    bool is_padding : 1;
    bool is_wait : 1; // It does nothing but wait for counters.
    bool may_not_return : 1;
    bool allocates_vgprs : 1;
    bool reads_pc : 1;
    struct wait wait; // What it waits for before it does anything else.
};

typedef VECTOR(struct use) use_list;

// Start one with describer_init(). It learns about each mnemonic when it first meets it.
struct describer {
    struct memory *memory;
    use_list *uses;
    struct mnemonic_facts *mnemonics;
    const struct field_role_row **fields;
    unsigned vgpr_banks; // The operand of the last s_set_vgpr_msb.
};

void describer_init(struct describer *describer, struct memory *memory, use_list *uses);

// Instructions come in the order of their offsets. `instruction->form` may be NULL.
void describe_step(struct describer *describer, const struct target *target, const struct instruction *instruction,
                   struct step *out);

static inline bool has_roles(const struct use *use, uint32_t roles)
{
    return (use->roles & roles) == roles;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

// Appends a name such as "v[4:7]" for the registers that both spans have.
void append_shared_registers(struct buffer *out, struct span a, struct span b);

#endif
