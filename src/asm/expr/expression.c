// Building expression trees.
#include "asm/expr/expression.h"

#include "asm/assembler.h"

const char *specifier_name(enum specifier specifier)
{
    static const char names[SPECIFIER_COUNT][16] = {
        "",         "gotpcrel", "gotpcrel32@lo", "gotpcrel32@hi", "rel32@lo",
        "rel32@hi", "rel64",    "abs32@lo",      "abs32@hi",      "abs64",
    };
    return names[specifier];
}

static const struct expression *keep(struct assembler *as, struct expression node)
{
    struct expression *kept = ASM_NEW(as, struct expression);
    *kept = node;
    return kept;
}

static uint16_t depth_above(uint16_t depth, const struct expression *operand)
{
    return operand && operand->depth >= depth && operand->depth < UINT16_MAX ? (uint16_t)(operand->depth + 1) : depth;
}

const struct expression *asm_number(struct assembler *as, int64_t number)
{
    return keep(as, (struct expression){.kind = EXPRESSION_NUMBER, .number = number});
}

const struct expression *asm_reference(struct assembler *as, struct asm_symbol *symbol, enum specifier specifier)
{
    symbol->referenced = true;
    return keep(as, (struct expression){.kind = EXPRESSION_SYMBOL, .code = (uint8_t)specifier, .symbol = symbol});
}

const struct expression *asm_operator_node(struct assembler *as, enum expression_operator code,
                                           const struct expression *left, const struct expression *right)
{
    return keep(as, (struct expression){.kind = right ? EXPRESSION_BINARY : EXPRESSION_UNARY,
                                        .code = (uint8_t)code,
                                        .depth = depth_above(depth_above(0, left), right),
                                        .operands = {left, right}});
}

const struct expression *asm_binary(struct assembler *as, enum expression_operator code, const struct expression *left,
                                    const struct expression *right)
{
    int64_t result;
    if (left->kind == EXPRESSION_NUMBER && (!right || right->kind == EXPRESSION_NUMBER) &&
        apply_operator(code, left->number, right ? right->number : 0, &result))
        return asm_number(as, result);
    return asm_operator_node(as, code, left, right);
}

const struct expression *asm_function(struct assembler *as, enum expression_function function,
                                      const struct expression *const *arguments, size_t count)
{
    struct expression node = {
        .kind = EXPRESSION_FUNCTION, .code = (uint8_t)function, .count = (uint32_t)count, .arguments = arguments};
    bool all_numbers = true;
    for (size_t i = 0; i < count; i++) {
        all_numbers &= arguments[i]->kind == EXPRESSION_NUMBER;
        node.depth = depth_above(node.depth, arguments[i]);
    }
    int64_t result;
    if (all_numbers && asm_evaluate(as, &node, &result))
        return asm_number(as, result);
    const struct expression **copy = MEMORY_ARRAY(as->memory, const struct expression *, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = arguments[i];
    node.arguments = copy;
    return keep(as, node);
}

void asm_use_expression(struct assembler *as, const struct expression *expression)
{
    if (expression->kind == EXPRESSION_SYMBOL) {
        asm_use_symbol(as, expression->symbol);
    } else if (expression->kind == EXPRESSION_FUNCTION) {
        for (size_t i = 0; i < expression->count; i++)
            asm_use_expression(as, expression->arguments[i]);
    } else if (expression->kind != EXPRESSION_NUMBER) {
        asm_use_expression(as, expression->operands[0]);
        if (expression->operands[1])
            asm_use_expression(as, expression->operands[1]);
    }
}
