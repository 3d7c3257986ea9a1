#include "asm/expr/evaluate.h"

#include "asm/assembler.h"
#include "asm/expr/functions.h"

static struct value evaluate(struct assembler *as, const struct expression *expression);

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

static bool is_current(const struct assembler *as, const struct variable *variable)
{
    return variable->epoch == as->evaluator.epoch + 1 &&
           (!variable->awaited || variable->awaited->kind == ASM_SYMBOL_UNDEFINED);
}

static void await(struct assembler *as, const struct asm_symbol *symbol)
{
    if (!as->evaluator.awaited)
        as->evaluator.awaited = symbol;
}

static struct value evaluate_variable(struct assembler *as, struct asm_symbol *symbol, enum specifier specifier)
{
    const struct variable *variable = symbol->variable;
    const struct value itself = {.add = symbol, .specifier = (uint8_t)specifier};
    if (variable->in_progress)
        return (struct value){.add = symbol, .problem = VALUE_CYCLE};
    if (!is_current(as, variable)) {
        *VECTOR_PUSH(as->memory, as->evaluator.pending) = symbol;
        return itself;
    }
    await(as, variable->awaited);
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

static struct value evaluate_symbol(struct assembler *as, struct asm_symbol *symbol, enum specifier specifier)
{
    if (symbol->kind == ASM_SYMBOL_VARIABLE)
        return evaluate_variable(as, symbol, specifier);
    if (symbol->kind == ASM_SYMBOL_CONSTANT && !specifier)
        return (struct value){.number = symbol->constant};
    if (symbol->kind == ASM_SYMBOL_UNDEFINED)
        await(as, symbol);
    return (struct value){.add = symbol, .specifier = (uint8_t)specifier};
}

// If the distance between the two symbols is known, moves it into the number.
static void cancel(const struct assembler *as, struct asm_symbol **add, struct asm_symbol **subtract, struct value *sum)
{
    if (!*add || !*subtract)
        return;
    const struct position to = symbol_position(*add);
    const struct position from = symbol_position(*subtract);
    if (!to.fragment || !from.fragment)
        return;
    if (to.fragment != from.fragment && (!as->evaluator.epoch || position_section(to) != position_section(from)))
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

static struct value add_values(const struct assembler *as, struct value left, struct value right, bool subtracts)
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
        cancel(as, &adds[i], &subtrahends[0], &sum);
        cancel(as, &adds[i], &subtrahends[1], &sum);
    }
    if ((adds[0] && adds[1]) || (subtrahends[0] && subtrahends[1]))
        return not_a_number(left, right);
    sum.add = adds[0] ? adds[0] : adds[1];
    sum.subtract = subtrahends[0] ? subtrahends[0] : subtrahends[1];
    return sum;
}

static struct value evaluate_operator(struct assembler *as, const struct expression *expression)
{
    const enum expression_operator code = expression->code;
    const struct value left = evaluate(as, expression->operands[0]);
    const struct value right = expression->operands[1] ? evaluate(as, expression->operands[1]) : (struct value){0};
    if (left.problem || right.problem)
        return left.problem ? left : right;
    struct value result = {.from_labels = left.from_labels || right.from_labels};
    if (value_is_number(left) && value_is_number(right)) {
        if (!apply_operator(code, left.number, right.number, &result.number))
            result.problem = VALUE_DIVISION_BY_ZERO;
        return result;
    }
    if (code == OPERATOR_ADD || code == OPERATOR_SUBTRACT)
        return add_values(as, left, right, code == OPERATOR_SUBTRACT);
    if (code == OPERATOR_NEGATE)
        return add_values(as, right, left, true);
    if (code == OPERATOR_PLUS)
        return left;
    return not_a_number(left, right);
}

static struct value evaluate_function(struct assembler *as, const struct expression *expression)
{
    struct function_call call = {.function = expression->code};
    struct value result = {0};
    // Goes on after a problem, so that one pass finds all the variables that are needed.
    for (size_t i = 0; i < expression->count; i++) {
        const struct value argument = evaluate(as, expression->arguments[i]);
        if (!result.problem && !value_is_number(argument))
            result = argument.problem ? argument : not_a_number(argument, argument);
        result.from_labels |= argument.from_labels;
        function_add_argument(&call, argument.number);
    }
    if (!result.problem && !function_result(&call, &as->target, &result.number))
        result.problem = VALUE_BAD_ARGUMENT;
    return result;
}

static struct value evaluate(struct assembler *as, const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        return (struct value){.number = expression->number};
    case EXPRESSION_SYMBOL:
        return evaluate_symbol(as, expression->symbol, expression->code);
    case EXPRESSION_FUNCTION:
        return evaluate_function(as, expression);
    default:
        return evaluate_operator(as, expression);
    }
}

static void keep_value(struct assembler *as, struct variable *variable, struct value value)
{
    if (!value.problem && !value.subtract && !value.specifier && value.add && value.add->kind == ASM_SYMBOL_VARIABLE &&
        is_label_plus_number(value.add->variable->value)) {
        apply_operator(OPERATOR_ADD, value.number, value.add->variable->value.number, &value.number);
        value.add = value.add->variable->value.add;
    }
    variable->value = value;
    variable->awaited = as->evaluator.awaited;
    variable->epoch = as->evaluator.epoch + 1;
    variable->in_progress = false;
}

// A variable is tried once to find those that it needs, and again when they are done.
static void work_out_pending(struct assembler *as)
{
    struct evaluator *evaluator = &as->evaluator;
    while (evaluator->pending.count) {
        const size_t count = evaluator->pending.count;
        struct variable *variable = evaluator->pending.items[count - 1]->variable;
        if (!is_current(as, variable)) {
            variable->in_progress = true;
            evaluator->awaited = NULL;
            const struct value value = evaluate(as, variable->expression);
            if (evaluator->pending.count > count)
                continue;
            keep_value(as, variable, value);
        }
        evaluator->pending.count--;
    }
}

struct value asm_value(struct assembler *as, const struct expression *expression)
{
    const struct value value = evaluate(as, expression);
    if (!as->evaluator.pending.count)
        return value;
    work_out_pending(as);
    return evaluate(as, expression);
}

struct value asm_variable_value(struct assembler *as, struct asm_symbol *symbol)
{
    *VECTOR_PUSH(as->memory, as->evaluator.pending) = symbol;
    work_out_pending(as);
    return symbol->variable->value;
}

bool asm_evaluate(struct assembler *as, const struct expression *expression, int64_t *out)
{
    const struct value value = asm_value(as, expression);
    *out = value.number;
    return value_is_number(value);
}

const struct asm_symbol *undefined_symbol_of(struct value value)
{
    const struct asm_symbol *culprit = not_a_number(value, value).add;
    return culprit && culprit->kind == ASM_SYMBOL_UNDEFINED ? culprit : NULL;
}

bool asm_refuse_undefined(struct assembler *as, const struct asm_symbol *symbol, struct location location)
{
    if (symbol->numeric)
        return asm_error_at(as, location, "no label with this number follows");
    if (!as->target.processor && slice_starts_with(symbol->name, ".amdgcn."))
        return asm_error_at(as, location, "'%.*s' needs a processor: give -mcpu, or put .amdgcn_target above this line",
                            SLICE_ARGS(symbol->name));
    const struct slice meant = asm_suggest_symbol(as, symbol->name);
    const char *state = as->evaluator.epoch ? "is not defined" : "must be defined before this line";
    if (meant.size)
        return asm_error_at(as, location, "'%.*s' %s; did you mean '%.*s'?", SLICE_ARGS(symbol->name), state,
                            SLICE_ARGS(meant));
    return asm_error_at(as, location, "'%.*s' %s", SLICE_ARGS(symbol->name), state);
}

bool asm_refuse_value(struct assembler *as, struct value value, struct location location)
{
    if (value.problem == VALUE_DIVISION_BY_ZERO)
        return asm_error_at(as, location, "division by zero");
    if (value.problem == VALUE_BAD_ARGUMENT)
        return asm_error_at(as, location, "a function in this expression got an argument that is out of its range");
    if (value.problem == VALUE_CYCLE)
        return asm_error_at(as, location, "'%.*s' is defined in terms of itself", SLICE_ARGS(value.add->name));
    const struct asm_symbol *culprit = not_a_number(value, value).add;
    if (culprit->kind == ASM_SYMBOL_UNDEFINED)
        return asm_refuse_undefined(as, culprit, location);
    if (value.add && value.subtract)
        return asm_error_at(as, location, "the distance from '%.*s' to '%.*s' is not known %s",
                            SLICE_ARGS(value.subtract->name), SLICE_ARGS(value.add->name),
                            as->evaluator.epoch ? "before linking" : "at this line");
    return asm_error_at(as, location,
                        "expected a number, but '%.*s' is an address; only the distance between two labels of one "
                        "section is a number",
                        SLICE_ARGS(culprit->name));
}

bool asm_require_number(struct assembler *as, const struct expression *expression, struct location location,
                        int64_t *out)
{
    const struct value value = asm_value(as, expression);
    *out = value.number;
    return value_is_number(value) || asm_refuse_value(as, value, location);
}
