// Makes a program from instructions, whether they have been decoded or parsed, and changes it.
#ifndef WAVESMITH_IR_BUILD_H
#define WAVESMITH_IR_BUILD_H

#include "ir/ir.h"

// What the tables say of every instruction of a form.
struct form_facts {
    const struct form *form;
    struct form_effects effects;
    struct form_counters counters;
};

enum { REMEMBERED_FORMS = 509 }; // A prime, since related forms lie at even distances.

struct ir_builder {
    struct ir_program *program;
    struct target target; // With the wave size of the function in hand.
    struct form_facts facts[REMEMBERED_FORMS];
};

// The program borrows `target`.
void ir_start(struct ir_builder *builder, struct memory *memory, const struct target *target, struct ir_program *out);

// Takes all instructions out, and keeps their memory. With `keeps_operands`, new ones may share their operands and
// waits.
void ir_empty(struct ir_program *program, bool keeps_operands);

// The instructions that follow are this function's. Of one that has no bytes yet, only the wave size is needed.
void ir_begin_function(struct ir_builder *builder, const struct function *function);

// The result holds until the next call. `place` may be empty, if it is so for all instructions.
struct ir_instruction *ir_append(struct ir_builder *builder, const struct instruction *code, struct place place);

// The same for an instruction that the caller fills in. It may share the operands and the wait of another.
static inline struct ir_instruction *ir_add_instruction(struct ir_program *program)
{
    if (program->instructions.count >= NO_INSTRUCTION - 1)
        memory_fail(program->memory);
    return VECTOR_PUSH(program->memory, program->instructions);
}

// New numbers for registers that have no place in a file yet. They are for the `registers` of an operand, whose bits
// name a stand-in of the right kind. Gives none once the numbers have run out.
struct span ir_name_registers(struct ir_program *program, unsigned count);

// Jumps may come in any order, and an instruction may have several. An indirect jump that has some is no return.
void ir_add_jump(struct ir_program *program, struct ir_jump jump);

// The same for a destination in the code object.
void ir_add_jump_to(struct ir_program *program, const struct ir_instruction *from, struct destination destination);

// Sorts the jumps from this one on. ir_link() does so for all, and is quicker if they are in order.
void ir_sort_jumps(struct ir_program *program, size_t first);

// Cuts the blocks, and works out all that follows from them. Call it again after adding jumps.
void ir_link(struct ir_program *program);

struct ir_insertion {
    uint32_t before; // A jump to this instruction then goes to the first that is put before it.
    struct instruction code;
};

// The insertions are in the order of their places, and none is a jump. It links the program again, so the time is in
// proportion to the whole program.
void ir_insert(struct ir_builder *builder, const struct ir_insertion *insertions, size_t count);

#endif
