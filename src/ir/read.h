// Makes a program from the bytes of a code object, with its long branches and calls resolved.
#ifndef WAVESMITH_IR_READ_H
#define WAVESMITH_IR_READ_H

#include "ir/ir.h"

// `functions` marks those to take, or is NULL for all. A jump into another has no instruction as its target.
void ir_read(struct memory *memory, const struct code_object *code, const bool *functions, struct ir_program *out);

// Each takes time in proportion to those functions alone.
void ir_read_functions(struct memory *memory, const struct code_object *code, const struct function *first,
                       size_t count, struct ir_program *out);
void ir_read_function(struct memory *memory, const struct code_object *code, const struct function *function,
                      struct ir_program *out);

#endif
