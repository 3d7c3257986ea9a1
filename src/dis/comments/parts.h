// What the files behind comments.h share.
#ifndef WAVESMITH_DIS_COMMENTS_PARTS_H
#define WAVESMITH_DIS_COMMENTS_PARTS_H

#include "dis/comments/comments.h"
#include "ir/ir.h"

struct commentary {
    const struct ir_program
        *program;        // Its memory outlives the comments, so an analysis frees what it takes from there.
    const char **beside; // For each instruction.
    struct buffer text;  // The comment that is being made.
    struct float_texts *floats;
};

// Gives the text, if there is any, to the instruction, and empties it.
static inline void put_beside(struct commentary *commentary, const struct ir_instruction *instruction)
{
    if (commentary->text.size)
        commentary->beside[ir_number(commentary->program, instruction)] =
            slice_copy(commentary->text.memory, buffer_slice(&commentary->text));
    commentary->text.size = 0;
}

static inline void append_registers(struct buffer *out, struct span registers)
{
    append_shared_registers(out, registers, registers);
}

void append_entry_registers(struct buffer *out, const struct target *target, const struct kernel *kernel);
void name_arguments(struct commentary *commentary);
void name_awaited_loads(struct commentary *commentary);

// The texts of recent floats. Each takes long to find, and code has the same ones again and again.
struct float_texts *float_texts_create(struct memory *memory);

// Appends nothing to the text unless the literal is used as a float.
void append_float_literal(struct commentary *commentary, const struct ir_instruction *instruction,
                          const struct ir_operand *literal);

#endif
