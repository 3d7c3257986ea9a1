// Makes a program from the bytes of a code object, with its long branches and calls resolved.
#ifndef WAVESMITH_IR_READ_H
#define WAVESMITH_IR_READ_H

#include "ir/ir.h"

// `functions` marks those to take, or is NULL for all. A jump into another has no instruction as its target.
void ir_read(struct memory *memory, const struct code_object *code, const bool *functions, struct ir_program *out);

// It takes time in proportion to that function alone.
void ir_read_function(struct memory *memory, const struct code_object *code, const struct function *function,
                      struct ir_program *out);

// Reads a code object piece by piece. What it has learnt of instructions, and its memory, serve the later pieces too.
struct ir_reader *ir_create_reader(struct memory *memory, const struct code_object *code);

// The program of some functions in a row. It holds until the next call.
const struct ir_program *ir_read_next(struct ir_reader *reader, const struct function *first, size_t count);

#endif
