// The control-flow graph of one function, with its long branches and calls resolved.
#ifndef WAVESMITH_IR_FLOW_H
#define WAVESMITH_IR_FLOW_H

#include "ir/pc_sequence.h"

#define NO_BLOCK UINT32_MAX

// For bytes that are no instruction, instruction.form is NULL and instruction.size is at most 4.
struct flow_instruction {
    struct instruction instruction;
    uint64_t offset; // In the section.
};

// What a block's last instruction does.
enum flow_exit {
    FLOW_FALLS,    // Nothing: the next instruction is a branch target.
    FLOW_JUMPS,    // Goes to `destination`.
    FLOW_BRANCHES, // Goes to `destination`, or on.
    FLOW_CALLS,    // Calls `destination`, which may not be known, and goes on after it.
    FLOW_RETURNS,  // Goes to an address in registers that this function did not work out: a return, or a table.
    FLOW_ENDS,     // Ends the program.
};

struct flow_block {
    uint32_t first, count; // Of its instructions.
    uint32_t next;         // NO_BLOCK if control does not go on, or goes off the function's end.
    // NO_BLOCK unless `destination` is the start of an instruction of this function. A call's target is a block too.
    uint32_t taken;
    uint32_t *predecessors;
    uint32_t predecessor_count;
    enum flow_exit exit;
    struct destination destination;
    bool reachable; // From the first block.
};

struct flow_graph {
    const struct function *function;
    struct target target; // With the function's wave size.
    VECTOR(struct flow_instruction) instructions;
    VECTOR(struct flow_block) blocks; // In the order of their offsets, so the first is the entry.
};

// As far as the instruction itself shows.
enum flow_exit flow_exit_of(const struct instruction *instruction);

// Takes time in proportion to the function's size.
void flow_build(struct memory *memory, const struct code_object *code, const struct function *function,
                struct flow_graph *out);
void flow_free(struct memory *memory, struct flow_graph *graph);

static inline bool flow_goes_on(const struct flow_block *block)
{
    return block->exit == FLOW_FALLS || block->exit == FLOW_BRANCHES || block->exit == FLOW_CALLS;
}

#endif
