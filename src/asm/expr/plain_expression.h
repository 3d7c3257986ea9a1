// The fast path of the expression parser.
#ifndef WAVESMITH_ASM_EXPR_PLAIN_EXPRESSION_H
#define WAVESMITH_ASM_EXPR_PLAIN_EXPRESSION_H

#include "asm/assembler.h"

// Computes the expression at `p` if it is made only of everyday numbers, constants and operators, and returns its end.
// For anything else, a mistake too, it returns NULL and has changed nothing.
const char *compute_plain_expression(struct assembler *as, const char *p, int64_t *out);

#endif
