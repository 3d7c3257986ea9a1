// The fast path of the expression parser.
#ifndef WAVESMITH_ASM_EXPR_PLAIN_EXPRESSION_H
#define WAVESMITH_ASM_EXPR_PLAIN_EXPRESSION_H

#include "asm/assembler.h"

// The deepest nesting that it takes. It is turned off where the limit on nesting is lower.
enum { PLAIN_EXPRESSION_DEPTH = 32 };

// Computes the expression at `p` if it is made only of everyday numbers, constants and operators, and returns its end.
// For anything else, a mistake too, it returns NULL and has changed nothing.
//
// It takes nothing that an instruction can change: neither "." nor a symbol that counts registers. So its result holds
// in the middle of a fast run, whose instructions are not accounted for yet.
const char *compute_plain_expression(struct assembler *as, const char *p, int64_t *out);

#endif
