// The functions with which compilers state a kernel's resources in terms of its callees'.
#ifndef WAVESMITH_ASM_EXPR_FUNCTIONS_H
#define WAVESMITH_ASM_EXPR_FUNCTIONS_H

#include "asm/expr/expression.h"
#include "isa/target.h"

enum { FUNCTION_MOST_ARGUMENTS = 9 };

struct function_signature {
    char name[16];
    uint8_t argument_count; // 0 for any number from one up.
    uint8_t older_count;    // Another number that it takes, as LLVM 22 writes it; or 0.
};

extern const struct function_signature function_signatures[FUNCTION_COUNT];

// Start one with only its function set.
struct function_call {
    enum expression_function function;
    size_t count;
    int64_t arguments[FUNCTION_MOST_ARGUMENTS];
};

void function_add_argument(struct function_call *call, int64_t argument);

// What a kernel takes of the vector register file.
uint64_t total_vgprs(const struct target *target, uint64_t agprs, uint64_t vgprs);

// False if an argument is out of range, or the function needs a target and there is none yet.
bool function_result(const struct function_call *call, const struct target *target, int64_t *out);

#endif
