// Turns one instruction into steps, for one value of the wave's MODE register. So VGPR banks and float modes cost
// nothing when a step runs.
//
// Every modifier that is set must be taken by someone. One that is left over is an error that names it, so a meaning
// cannot pass one over by mistake.
#ifndef WAVESMITH_EMU_TRANSLATE_H
#define WAVESMITH_EMU_TRANSLATE_H

#include "emu/meaning.h"
#include "ir/effects.h"

// What is the same for all code of a launch.
struct machine {
    struct target target; // With the kernel's wave size.
    enum host_level level;
    unsigned lanes;
    unsigned vgprs, agprs; // How many the descriptor gives.
    unsigned first_agpr;   // The row of a0.
    unsigned rows;         // Of both kinds. SPARE_ROWS follow them.
};

enum {
    SPARE_ROWS = 2, // For a result of the first half of a dual-issue instruction, which the second must not see.
    MOST_STEPS = 4, // Of one instruction.
};

struct translation {
    struct memory *memory; // For a step's plan. It lasts as long as the step.
    const struct machine *machine;
    const struct target *target;
    uint32_t mode;
    struct instruction code; // Of a dual-issue instruction, one half.
    struct meaning meaning;
    struct ir_operand operands[INSTRUCTION_MAX_OPERANDS];
    size_t operand_count;
    // Those of the step's `result`, or NULL, and of its `sources`.
    const struct ir_operand *result, *sources[MOST_SOURCES];
    bool is_taken[FIELD_COUNT];
    const char *fault_name, *fault; // Why it cannot be run, or NULL.
};

// Returns how many steps there are. An instruction that cannot be run gives one that raises a fault.
size_t translate(struct memory *memory, const struct machine *machine, uint32_t mode, uint64_t pc,
                 const struct instruction *code, struct step out[MOST_STEPS], bool *ends_block);

// The rest is for a meaning's `prepare`.

// The modifier's value, or `absent` if the form lacks it.
uint32_t take_modifier(struct translation *translation, enum field field, uint32_t absent);

// NULL if the instruction has no operand in the field, or it is `off`.
const struct ir_operand *operand_in(const struct translation *translation, enum field field);

// For an operand that is not implicit.
const struct slot *slot_of(const struct translation *translation, const struct ir_operand *operand);

// Where an operand is read or written. It may be NULL.
struct operand_place source_place(struct translation *translation, const struct ir_operand *operand);
struct operand_place result_place(struct translation *translation, const struct ir_operand *operand);

// Makes the instruction an error if it is reached. The text is what has no meaning yet, such as "this rounding mode".
__attribute__((format(printf, 2, 3))) void refuse(struct translation *translation, const char *format, ...);

#endif
