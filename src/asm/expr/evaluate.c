#include "asm/expr/evaluate.h"

#include "asm/expr/functions.h"
#include "asm/layout/fragment.h"

static struct value evaluate(struct evaluator *evaluator, const struct expression *expression);

static bool is_label_plus_number(struct value value)
{
    return !value.problem && value.add && !value.subtract && !value.specifier && value.add->kind == ASM_SYMBOL_LABEL;
}

struct position symbol_position(const struct asm_symbol *symbol)
{
    if (symbol->kind == ASM_SYMBOL_LABEL)
        return symbol->position;
    if (symbol->kind != ASM_SYMBOL_VARIABLE || !is_label_plus_number(symbol->variable->value))
        return (struct position){0};
    struct position position = symbol->variable->value.add->position;
    position.offset += (uint64_t)symbol->variable->value.number;
    return position;
}

static bool is_current(const struct evaluator *evaluator, const struct variable *variable)
{
    return variable->epoch == evaluator->epoch + 1 &&
           (!variable->awaited || variable->awaited->kind == ASM_SYMBOL_UNDEFINED);
}

static void await(struct evaluator *evaluator, const struct asm_symbol *symbol)
{
    if (!evaluator->awaited)
        evaluator->awaited = symbol;
}

static struct value evaluate_variable(struct evaluator *evaluator, struct asm_symbol *symbol, enum specifier specifier)
{
    const struct variable *variable = symbol->variable;
    const struct value itself = {.add = symbol, .specifier = (uint8_t)specifier};
    if (variable->in_progress)
        return (struct value){.add = symbol, .problem = VALUE_CYCLE};
    if (!is_current(evaluator, variable)) {
        *VECTOR_PUSH(evaluator->memory, evaluator->pending) = symbol;
        return itself;
    }
    await(evaluator, variable->awaited);
    struct value value = variable->value;
    // A relocation names the variable, not the label behind it: the two may differ in binding.
    if (!symbol->weak_alias && (is_label_plus_number(value) || (symbol->has_binding && symbol->binding == STB_WEAK)))
        return itself;
    if (!specifier || value.problem)
        return value;
    if (value_is_number(value))
        return itself;
    if (value.specifier || value.subtract || value.number)
        return (struct value){.add = symbol, .problem = VALUE_NOT_A_NUMBER};
    value.specifier = (uint8_t)specifier;
    return value;
}

static struct value evaluate_symbol(struct evaluator *evaluator, struct asm_symbol *symbol, enum specifier specifier)
{
    if (symbol->kind == ASM_SYMBOL_VARIABLE)
        return evaluate_variable(evaluator, symbol, specifier);
    if (symbol->kind == ASM_SYMBOL_CONSTANT && !specifier)
        return (struct value){.number = symbol->constant};
    if (symbol->kind == ASM_SYMBOL_UNDEFINED)
        await(evaluator, symbol);
    return (struct value){.add = symbol, .specifier = (uint8_t)specifier};
}

// If the distance between the two symbols is known, moves it into the number.
static void cancel(const struct evaluator *evaluator, struct asm_symbol **add, struct asm_symbol **subtract,
                   struct value *sum)
{
    if (!*add || !*subtract)
        return;
    const struct position to = symbol_position(*add);
    const struct position from = symbol_position(*subtract);
    if (!to.fragment || !from.fragment)
        return;
    if (to.fragment != from.fragment && (!evaluator->epoch || position_section(to) != position_section(from)))
        return;
    sum->number = (int64_t)((uint64_t)sum->number + position_offset(to) - position_offset(from));
    sum->from_labels = true;
    *add = *subtract = NULL;
}

// Blames an undefined symbol rather than a defined one.
static struct value not_a_number(struct value left, struct value right)
{
    struct asm_symbol *const suspects[] = {left.add, left.subtract, right.add, right.subtract};
    struct value result = {.problem = VALUE_NOT_A_NUMBER};
    for (size_t i = 0; i < COUNT_OF(suspects); i++)
        if (suspects[i] && (!result.add || (result.add->kind && !suspects[i]->kind)))
            result.add = suspects[i];
    return result;
}

static struct value add_values(const struct evaluator *evaluator, struct value left, struct value right, bool subtracts)
{
    if (right.specifier && (subtracts || left.specifier))
        return not_a_number(right, left);
    struct asm_symbol *adds[] = {left.add, subtracts ? right.subtract : right.add};
    struct asm_symbol *subtrahends[] = {left.subtract, subtracts ? right.add : right.subtract};
    struct value sum = {.specifier = left.specifier | right.specifier,
                        .from_labels = left.from_labels || right.from_labels};
    apply_operator(subtracts ? OPERATOR_SUBTRACT : OPERATOR_ADD, left.number, right.number, &sum.number);
    for (size_t i = 0; i < 2; i++) {
        if (i ? right.specifier : left.specifier)
            continue;
        cancel(evaluator, &adds[i], &subtrahends[0], &sum);
        cancel(evaluator, &adds[i], &subtrahends[1], &sum);
    }
    if ((adds[0] && adds[1]) || (subtrahends[0] && subtrahends[1]))
        return not_a_number(left, right);
    sum.add = adds[0] ? adds[0] : adds[1];
    sum.subtract = subtrahends[0] ? subtrahends[0] : subtrahends[1];
    return sum;
}

static struct value evaluate_operator(struct evaluator *evaluator, const struct expression *expression)
{
    const enum expression_operator code = expression->code;
    const struct value left = evaluate(evaluator, expression->operands[0]);
    const struct value right =
        expression->operands[1] ? evaluate(evaluator, expression->operands[1]) : (struct value){0};
    if (left.problem || right.problem)
        return left.problem ? left : right;
    struct value result = {.from_labels = left.from_labels || right.from_labels};
    if (value_is_number(left) && value_is_number(right)) {
        if (!apply_operator(code, left.number, right.number, &result.number))
            result.problem = VALUE_DIVISION_BY_ZERO;
        return result;
    }
    if (code == OPERATOR_ADD || code == OPERATOR_SUBTRACT)
        return add_values(evaluator, left, right, code == OPERATOR_SUBTRACT);
    if (code == OPERATOR_NEGATE)
        return add_values(evaluator, right, left, true);
    if (code == OPERATOR_PLUS)
        return left;
    return not_a_number(left, right);
}

static struct value evaluate_function(struct evaluator *evaluator, const struct expression *expression)
{
    struct function_call call = {.function = expression->code};
    struct value result = {0};
    // Goes on after a problem, so that one pass finds all the variables that are needed.
    for (size_t i = 0; i < expression->count; i++) {
        const struct value argument = evaluate(evaluator, expression->arguments[i]);
        if (!result.problem && !value_is_number(argument))
            result = argument.problem ? argument : not_a_number(argument, argument);
        result.from_labels |= argument.from_labels;
        function_add_argument(&call, argument.number);
    }
    if (!result.problem && !function_result(&call, evaluator->target, &result.number))
        result.problem = VALUE_BAD_ARGUMENT;
    return result;
}

static struct value evaluate(struct evaluator *evaluator, const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        return (struct value){.number = expression->number};
    case EXPRESSION_SYMBOL:
        return evaluate_symbol(evaluator, expression->symbol, expression->code);
    case EXPRESSION_FUNCTION:
        return evaluate_function(evaluator, expression);
    default:
        return evaluate_operator(evaluator, expression);
    }
}

static void keep_value(struct evaluator *evaluator, struct variable *variable, struct value value)
{
    if (!value.problem && !value.subtract && !value.specifier && value.add && value.add->kind == ASM_SYMBOL_VARIABLE &&
        is_label_plus_number(value.add->variable->value)) {
        apply_operator(OPERATOR_ADD, value.number, value.add->variable->value.number, &value.number);
        value.add = value.add->variable->value.add;
    }
    variable->value = value;
    variable->awaited = evaluator->awaited;
    variable->epoch = evaluator->epoch + 1;
    variable->in_progress = false;
}

// A variable is tried once to find those that it needs, and again when they are done.
static void work_out_pending(struct evaluator *evaluator)
{
    while (evaluator->pending.count) {
        const size_t count = evaluator->pending.count;
        struct variable *variable = evaluator->pending.items[count - 1]->variable;
        if (!is_current(evaluator, variable)) {
            variable->in_progress = true;
            evaluator->awaited = NULL;
            const struct value value = evaluate(evaluator, variable->expression);
            if (evaluator->pending.count > count)
                continue;
            keep_value(evaluator, variable, value);
        }
        evaluator->pending.count--;
    }
}

struct value evaluate_expression(struct evaluator *evaluator, const struct expression *expression)
{
    const struct value value = evaluate(evaluator, expression);
    if (!evaluator->pending.count)
        return value;
    work_out_pending(evaluator);
    return evaluate(evaluator, expression);
}

struct value evaluate_definition(struct evaluator *evaluator, struct asm_symbol *symbol)
{
    *VECTOR_PUSH(evaluator->memory, evaluator->pending) = symbol;
    work_out_pending(evaluator);
    return symbol->variable->value;
}

const struct asm_symbol *blamed_symbol(struct value value)
{
    return not_a_number(value, value).add;
}
