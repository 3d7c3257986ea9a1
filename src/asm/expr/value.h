// The values of expressions as directives ask for them, and the errors for one that is no number.
#ifndef WAVESMITH_ASM_EXPR_VALUE_H
#define WAVESMITH_ASM_EXPR_VALUE_H

#include "asm/expr/evaluate.h"

struct value asm_value(struct assembler *as, const struct expression *expression);

// True if the expression is a number by now. Reports nothing.
bool asm_evaluate(struct assembler *as, const struct expression *expression, int64_t *out);

// The same, but an expression that is no number gets an error that says why.
bool asm_require_number(struct assembler *as, const struct expression *expression, struct location location,
                        int64_t *out);

// Says why the value is no number, and returns false.
bool asm_refuse_value(struct assembler *as, struct value value, struct location location);

// Reports an undefined symbol, with the name that was probably meant, and returns false.
bool asm_refuse_undefined(struct assembler *as, const struct asm_symbol *symbol, struct location location);

#endif
