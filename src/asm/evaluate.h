// The value of an expression: a number, or what a relocation can say: symbol - symbol + number.
#ifndef WAVESMITH_ASM_EVALUATE_H
#define WAVESMITH_ASM_EVALUATE_H

#include "asm/expression.h"

enum value_problem {
    VALUE_FINE,
    VALUE_NOT_A_NUMBER, // An operator or a function met an address or an undefined symbol.
    VALUE_DIVISION_BY_ZERO,
    VALUE_BAD_ARGUMENT,
    VALUE_CYCLE,
};

struct value {
    int64_t number;
    struct asm_symbol *add, *subtract; // Or NULL. With a problem, `add` is the symbol at fault, if there is one.
    uint8_t specifier;
    uint8_t problem;
    bool from_labels; // The distance between two labels went into it.
};

// A symbol that was set to an expression, with its value kept so that chains of them are worked out only once.
struct variable {
    const struct expression *expression;
    struct value value;
    const struct asm_symbol *awaited; // The value is out of date once this symbol is defined; may be NULL.
    uint64_t epoch;                   // That of the value, plus one; 0 if there is none yet.
    bool in_progress;
};

struct evaluator {
    uint64_t epoch; // 0 before layout. Each change of the layout starts a new one.
    const struct asm_symbol *awaited;
    VECTOR(struct asm_symbol *) pending; // Variables to work out first. A chain of them may be too long to recurse on.
};

struct value asm_value(struct assembler *as, const struct expression *expression);

// The value of a variable's expression, with other variables replaced by the labels that they stand for.
struct value asm_variable_value(struct assembler *as, struct asm_symbol *symbol);

static inline bool value_is_number(struct value value)
{
    return !value.problem && !value.add && !value.subtract;
}

// Where a label lies, or a variable that asm_value() has given in its place. The fragment is NULL for other symbols.
struct position symbol_position(const struct asm_symbol *symbol);

// Says why the value is no number, and returns false.
bool asm_refuse_value(struct assembler *as, struct value value, struct location location);

// Reports an undefined symbol, with the name that was probably meant, and returns false.
bool asm_refuse_undefined(struct assembler *as, const struct asm_symbol *symbol, struct location location);

// False for a division by zero. A comparison that holds gives -1, and ">>" brings in zeros.
static inline bool apply_operator(enum expression_operator code, int64_t left, int64_t right, int64_t *out)
{
    const uint64_t a = (uint64_t)left;
    const uint64_t b = (uint64_t)right;
    // clang-format off
    switch (code) {
    case OPERATOR_LOGICAL_OR:    *out = left || right; break;
    case OPERATOR_LOGICAL_AND:   *out = left && right; break;
    case OPERATOR_EQUAL:         *out = -(left == right); break;
    case OPERATOR_NOT_EQUAL:     *out = -(left != right); break;
    case OPERATOR_LESS:          *out = -(left < right); break;
    case OPERATOR_LESS_EQUAL:    *out = -(left <= right); break;
    case OPERATOR_GREATER:       *out = -(left > right); break;
    case OPERATOR_GREATER_EQUAL: *out = -(left >= right); break;
    case OPERATOR_ADD:           *out = (int64_t)(a + b); break;
    case OPERATOR_SUBTRACT:      *out = (int64_t)(a - b); break;
    case OPERATOR_OR:            *out = left | right; break;
    case OPERATOR_OR_NOT:        *out = left | ~right; break;
    case OPERATOR_XOR:           *out = left ^ right; break;
    case OPERATOR_AND:           *out = left & right; break;
    case OPERATOR_MULTIPLY:      *out = (int64_t)(a * b); break;
    case OPERATOR_DIVIDE:        *out = right == -1 || !right ? (int64_t)-a : left / right; return right != 0;
    case OPERATOR_REMAINDER:     *out = right == -1 || !right ? 0 : left % right; return right != 0;
    case OPERATOR_SHIFT_LEFT:    *out = (int64_t)(a << (b & 63)); break;
    case OPERATOR_SHIFT_RIGHT:   *out = (int64_t)(a >> (b & 63)); break;
    case OPERATOR_NEGATE:        *out = (int64_t)-a; break;
    case OPERATOR_NOT:           *out = ~left; break;
    case OPERATOR_LOGICAL_NOT:   *out = !left; break;
    default:                     *out = left; break;
    }
    // clang-format on
    return true;
}

#endif
