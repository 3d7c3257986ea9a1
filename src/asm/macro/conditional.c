// The .if family. A branch that is not taken is passed over at once, so the statement loop has no "skipping" state.
#include "asm/keyword.h"
#include "asm/source/comment.h"

enum test {
    TEST_NOT_ZERO,
    TEST_ZERO,
    TEST_POSITIVE,
    TEST_NOT_NEGATIVE,
    TEST_NEGATIVE,
    TEST_NOT_POSITIVE,
    TEST_DEFINED,
    TEST_UNDEFINED,
    TEST_BLANK,
    TEST_NOT_BLANK,
    TEST_SAME_TEXT,
    TEST_OTHER_TEXT,
    TEST_SAME_STRING,
    TEST_OTHER_STRING,
};

static bool handle_if(struct assembler *as, int test);
static bool handle_else(struct assembler *as, int has_test);
static bool handle_endif(struct assembler *as, int variant);

static const struct directive *conditional_named(struct assembler *as, struct slice name)
{
    const char initial = (char)(name.data[1] | 0x20);
    const struct keyword *keyword = initial == 'i' || initial == 'e' ? find_keyword(as, name) : NULL;
    return keyword ? keyword->directive : NULL;
}

// Moves to the .else, .elseif or .endif that ends the branch.
static bool skip_branch(struct assembler *as)
{
    size_t depth = 0;
    for (const char *p = as->cursor;;) {
        const struct slice name = find_dotted_statement(as, skip_statement(as, p), &as->cursor);
        if (!name.size)
            break;
        const struct directive *directive = conditional_named(as, name);
        if (directive && !depth && (directive->handle == handle_else || directive->handle == handle_endif))
            return true;
        depth += directive && directive->handle == handle_if;
        depth -= directive && directive->handle == handle_endif;
        p = name.data + name.size;
    }
    as->cursor = as->sources.top->end;
    return asm_error_at(as, as->macros.conditionals.items[--as->macros.conditionals.count].location,
                        "this conditional never ends: '.endif' is missing");
}

// The text up to the end of the statement, or to a comma if asked, without blanks around it.
static bool read_text(struct assembler *as, bool stops_at_comma, struct slice *out)
{
    *out = (struct slice){asm_peek(as), 0};
    while (!asm_at_end(as) && !(stops_at_comma && *as->cursor == ',')) {
        if (!asm_skip_token(as))
            return false;
        *out = slice_between(out->data, as->cursor);
    }
    return true;
}

static bool read_comparison(struct assembler *as, bool of_strings, bool *same)
{
    struct slice texts[2];
    for (size_t i = 0; i < 2; i++) {
        if (i && !asm_expect(as, ','))
            return false;
        if (!(of_strings ? asm_read_string(as, &texts[i]) : read_text(as, !i, &texts[i])))
            return false;
    }
    *same = slice_equal(texts[0], texts[1]);
    return true;
}

// A variable is defined only if what it stands for is.
static bool is_defined(struct assembler *as, struct asm_symbol *symbol)
{
    if (!symbol || symbol->kind != ASM_SYMBOL_VARIABLE)
        return symbol && symbol->kind != ASM_SYMBOL_UNDEFINED && symbol->kind != ASM_SYMBOL_COMMON;
    const struct value value = evaluate_definition(&as->evaluator, symbol);
    return !value.add || value.subtract || value.add->kind != ASM_SYMBOL_UNDEFINED;
}

static bool read_number_test(struct assembler *as, enum test test, bool *holds)
{
    enum { BELOW = 1, AT = 2, ABOVE = 4 };
    static const uint8_t signs[] = {
        [TEST_NOT_ZERO] = BELOW | ABOVE,  [TEST_ZERO] = AT,        [TEST_POSITIVE] = ABOVE,
        [TEST_NOT_NEGATIVE] = AT | ABOVE, [TEST_NEGATIVE] = BELOW, [TEST_NOT_POSITIVE] = BELOW | AT,
    };
    int64_t number;
    if (!asm_read_number(as, &number))
        return false;
    *holds = signs[test] & (number < 0 ? BELOW : number ? ABOVE : AT);
    return true;
}

static bool read_test(struct assembler *as, enum test test, bool *holds)
{
    struct slice text;
    if (test < TEST_DEFINED)
        return read_number_test(as, test, holds) && asm_expect_end(as);
    if (test <= TEST_UNDEFINED) {
        if (!asm_read_name(as, "a symbol name", &text))
            return false;
        *holds = is_defined(as, asm_find_symbol(as, text));
    } else if (test <= TEST_NOT_BLANK) {
        if (!read_text(as, false, &text))
            return false;
        *holds = !text.size;
    } else if (!read_comparison(as, test >= TEST_SAME_STRING, holds)) {
        return false;
    }
    // These tests come in pairs, and the second of each is the opposite of the first.
    *holds ^= (test - TEST_DEFINED) % 2;
    return asm_expect_end(as);
}

// After a test that cannot be read, no branch is taken: any of them could give errors that are not the user's.
static bool enter_branch(struct assembler *as, enum test test)
{
    bool holds = false;
    const bool is_read = read_test(as, test, &holds);
    if (as->halted)
        return false;
    as->macros.conditionals.items[as->macros.conditionals.count - 1].taken = holds || !is_read;
    return (is_read && holds) || skip_branch(as);
}

// .if expression | .ifdef name | .ifb text | .ifc text ',' text | .ifeqs string ',' string | ...
static bool handle_if(struct assembler *as, int test)
{
    if (as->macros.conditionals.count == as->macros.conditionals.capacity)
        asm_charge(as, 3 * as->macros.conditionals.count * sizeof(struct conditional));
    *VECTOR_PUSH(as->memory, as->macros.conditionals) = (struct conditional){.location = asm_glance(as, as->statement)};
    return enter_branch(as, (enum test)test);
}

// .else | .elseif expression
static bool handle_else(struct assembler *as, int has_test)
{
    const char *name = has_test ? ".elseif" : ".else";
    if (!as->macros.conditionals.count)
        return asm_error(as, as->statement, "'%s' has no '.if' before it", name);
    struct conditional *conditional = &as->macros.conditionals.items[as->macros.conditionals.count - 1];
    if (conditional->in_else)
        return asm_error(as, as->statement, "'%s' cannot follow '.else'", name);
    conditional->in_else = !has_test;
    if (!has_test && !asm_expect_end(as) && as->halted)
        return false;
    if (conditional->taken)
        return skip_branch(as);
    return has_test ? enter_branch(as, TEST_NOT_ZERO) : asm_at_end(as);
}

static bool handle_endif(struct assembler *as, int variant)
{
    (void)variant;
    if (!as->macros.conditionals.count)
        return asm_error(as, as->statement, "'.endif' has no '.if' before it");
    as->macros.conditionals.count--;
    return asm_expect_end(as);
}

const struct directive conditional_directives[] = {
    {".if", handle_if, TEST_NOT_ZERO},
    {".ifne", handle_if, TEST_NOT_ZERO},
    {".ifeq", handle_if, TEST_ZERO},
    {".ifgt", handle_if, TEST_POSITIVE},
    {".ifge", handle_if, TEST_NOT_NEGATIVE},
    {".iflt", handle_if, TEST_NEGATIVE},
    {".ifle", handle_if, TEST_NOT_POSITIVE},
    {".ifdef", handle_if, TEST_DEFINED},
    {".ifndef", handle_if, TEST_UNDEFINED},
    {".ifnotdef", handle_if, TEST_UNDEFINED},
    {".ifb", handle_if, TEST_BLANK},
    {".ifnb", handle_if, TEST_NOT_BLANK},
    {".ifc", handle_if, TEST_SAME_TEXT},
    {".ifnc", handle_if, TEST_OTHER_TEXT},
    {".ifeqs", handle_if, TEST_SAME_STRING},
    {".ifnes", handle_if, TEST_OTHER_STRING},
    {".elseif", handle_else, true},
    {".else", handle_else, false},
    {".endif", handle_endif, 0},
    {0},
};
