// selector = term ('&' term)*
// term     = test | ['!'] choice ('|' choice)*
// choice   = CLASS | TRAIT | PATTERN
// test     = FIELD ['[' (HIGH [':' LOW] | 'last') ']'] ('=' | '!=' | '>=' | '<=') NUMBER
//
// A pattern is as in a shell: braces list alternatives, and each of those must match.
#include "selectors.h"

#include "emit.h"

#include <fnmatch.h>

// One name, with its braces expanded.
struct choice {
    const char *name;
    size_t term;
    bool is_negated;
    int instruction_class, trait; // -1 unless it is one.
    bool *mnemonics;              // Else which of them it matches.
};

struct selection {
    const struct forms *forms;
    struct catalog *catalog;
    const struct line *row;
    VECTOR(struct choice) choices;
    size_t term_count;
    struct field_test tests[MAX_FIELD_TESTS];
    size_t test_count;
};

size_t expect_mnemonic(const struct forms *forms, const struct line *row, struct slice name)
{
    const struct mnemonic *found = name_map_get(&forms->mnemonic_index, name);
    if (found)
        return found->number;
    struct suggestion suggestion = {.typed = name};
    FOR_EACH (forms->mnemonics, mnemonic)
        suggestion_offer(&suggestion, slice_of((*mnemonic)->name));
    report_misspelt(forms->description->catalog->reader, row, "mnemonic", &suggestion);
    return 0;
}

static void add_choice(struct selection *selection, const char *name, bool is_negated)
{
    const struct forms *forms = selection->forms;
    struct memory *memory = selection->catalog->reader->memory;
    struct choice choice = {name, selection->term_count, is_negated,
                            find_member(forms->description->instruction_classes, slice_of(name)),
                            find_member(forms->description->traits, slice_of(name))};
    if (choice.instruction_class < 0 && choice.trait < 0) {
        if (!strpbrk(name, "*?["))
            expect_mnemonic(forms, selection->row, slice_of(name));
        choice.mnemonics = MEMORY_ARRAY(memory, bool, forms->mnemonics.count);
        FOR_EACH (forms->mnemonics, mnemonic)
            choice.mnemonics[(*mnemonic)->number] = fnmatch(name, (*mnemonic)->name, 0) == 0;
    }
    *VECTOR_PUSH(memory, selection->choices) = choice;
}

static void expand_braces(struct selection *selection, struct slice text, bool is_negated)
{
    struct reader *reader = selection->catalog->reader;
    const struct slice before = take_until(&text, "{");
    if (!text.data) {
        add_choice(selection, slice_copy(reader->memory, before), is_negated);
        return;
    }
    struct slice alternatives = take_until(&text, "}");
    if (!text.data)
        report(reader, selection->row, "the '{' is never closed");
    while (text.data && alternatives.data) {
        const struct slice alternative = take_until(&alternatives, ",");
        struct buffer name = {.memory = reader->memory};
        buffer_printf(&name, "%.*s%.*s%.*s", SLICE_ARGS(before), SLICE_ARGS(alternative), SLICE_ARGS(text));
        expand_braces(selection, buffer_slice(&name), is_negated);
    }
}

static void read_test(struct selection *selection, struct slice number)
{
    struct reader *reader = selection->catalog->reader;
    const struct line *row = selection->row;
    struct slice bits = take_until(&number, "=");
    const char relation = bits.size ? bits.data[bits.size - 1] : '=';
    bits.size -= relation == '!' || relation == '>' || relation == '<';
    const int field = expect_member(selection->catalog, row, selection->forms->description->formats.field_names,
                                    take_until(&bits, "["));
    const uint16_t value = (uint16_t)expect_at_most(reader, row, number, UINT16_MAX);
    struct field_test test = {.least = relation == '<' ? 0 : value,
                              .most = relation == '>' ? UINT16_MAX : value,
                              .field = (uint8_t)field,
                              .width = 16,
                              .is_negated = relation == '!'};
    if (slice_is(bits, "last]")) {
        test.low = LAST_ELEMENT;
        test.width = 1;
    } else if (bits.data) {
        struct slice low = take_until(&bits, "]");
        const int64_t high = expect_at_most(reader, row, take_until(&low, ":"), 31);
        test.low = (uint8_t)(low.data ? expect_at_most(reader, row, low, high) : high);
        test.width = (uint8_t)(high - test.low + 1);
    }
    if (selection->test_count < MAX_FIELD_TESTS)
        selection->tests[selection->test_count++] = test;
    else
        report(reader, row, "a selector has room for %d tests of fields", MAX_FIELD_TESTS);
}

static void read_term(struct selection *selection, struct slice term)
{
    if (memchr(term.data, '=', term.size)) {
        read_test(selection, term);
        return;
    }
    const bool is_negated = slice_starts_with(term, "!");
    for (struct slice rest = {term.data + is_negated, term.size - is_negated}; rest.data;)
        expand_braces(selection, take_until(&rest, "|"), is_negated);
    selection->term_count++;
}

static bool fits(const struct forms *forms, const struct choice *choice, const struct form *form)
{
    if (choice->mnemonics)
        return choice->mnemonics[form->mnemonic];
    const struct behaviour *behaviour = forms->behaviours.values.items[form->behaviour];
    return choice->trait >= 0 ? behaviour->traits >> choice->trait & 1
                              : behaviour->instruction_class == choice->instruction_class;
}

// Whether the form meets every term but the one numbered `skipped`.
static bool meets_terms(const struct selection *selection, const struct form *form, size_t skipped)
{
    bool fits_any = false;
    FOR_EACH (selection->choices, choice) {
        fits_any |= fits(selection->forms, choice, form);
        if (choice + 1 < selection->choices.items + selection->choices.count && choice[1].term == choice->term)
            continue;
        if (choice->term != skipped && fits_any == choice->is_negated)
            return false;
        fits_any = false;
    }
    return true;
}

static bool has_tested_fields(const struct selection *selection, const struct layout *layout)
{
    const struct forms *forms = selection->forms;
    size_t found = 0;
    for (size_t i = 0; i < selection->test_count; i++) {
        bool has_field = false;
        for (size_t j = 0; j < (size_t)layout->operand_count + layout->modifier_count; j++) {
            const struct slot *slot = forms->slots.values.items[forms->layout_slots.items[layout->slots + j]];
            has_field |= slot->field == selection->tests[i].field;
        }
        found += has_field;
    }
    return found == selection->test_count;
}

// Whether the choice, or with NULL the whole selector, makes a difference to some form.
static bool has_effect(const struct selection *selection, const struct choice *choice, unsigned generations)
{
    FOR_EACH (selection->forms->all, made)
        if (made->row && generations >> made->generation & 1 &&
            (!choice || fits(selection->forms, choice, &made->form)) &&
            meets_terms(selection, &made->form, choice ? choice->term : SIZE_MAX) &&
            has_tested_fields(selection, made->layout))
            return true;
    return false;
}

static void check_effects(const struct selection *selection, const char *text, unsigned generations)
{
    struct reader *reader = selection->catalog->reader;
    FOR_EACH (selection->choices, choice) {
        if (!has_effect(selection, choice, generations)) {
            report(reader, selection->row, "'%s' matches no instruction that the row is for", choice->name);
            return;
        }
    }
    if (!has_effect(selection, NULL, generations))
        report(reader, selection->row, "'%s' matches no instruction that the row is for", text);
}

static void add_runs(struct selectors *selectors, const struct selection *selection, unsigned generations)
{
    const struct forms *forms = selectors->forms;
    bool *is_selected = MEMORY_ARRAY(selection->catalog->reader->memory, bool, forms->distinct.count);
    FOR_EACH (forms->all, made)
        if (made->row && generations >> made->generation & 1 && meets_terms(selection, &made->form, SIZE_MAX))
            is_selected[made->number] = true;
    struct form_run *open = NULL;
    for (size_t number = 0; number < forms->distinct.count; number++) {
        if (!is_selected[number]) {
            open = NULL;
            continue;
        }
        if (!open)
            (open = VECTOR_PUSH(selection->catalog->reader->memory, selectors->runs))->first = (uint16_t)number;
        open->last = (uint16_t)number;
    }
}

void emit_selector(struct selectors *selectors, const struct line *row, const char *text, unsigned condition,
                   struct buffer *out)
{
    struct catalog *catalog = selectors->forms->description->catalog;
    struct selection selection = {selectors->forms, catalog, row};
    const size_t mistakes = catalog->reader->findings.count;
    for (struct slice rest = slice_of(text); rest.data;)
        read_term(&selection, take_until(&rest, "&"));
    unsigned generations = 0;
    FOR_EACH (catalog->conditions.items[condition].terms, term)
        generations |= term->generations;
    if (catalog->reader->findings.count == mistakes)
        check_effects(&selection, text, generations);

    const size_t first = selectors->runs.count;
    add_runs(selectors, &selection, generations);
    check_index(catalog->reader, selectors->runs.count, "runs of selected forms");
    buffer_printf(out, "{%zu, %zu, {", first, selectors->runs.count - first);
    for (const struct field_test *test = selection.tests; test < selection.tests + MAX_FIELD_TESTS; test++)
        buffer_printf(out, "{%u, %u, %u, %u, %u, %d},", test->least, test->most, test->field, test->low, test->width,
                      test->is_negated);
    buffer_append_text(out, "}}");
}

void emit_selected_runs(const struct selectors *selectors, struct buffer *out)
{
    buffer_append_text(out, "const struct form_run selected_runs[] = {\n");
    FOR_EACH (selectors->runs, run)
        buffer_printf(out, "{%u,%u},", run->first, run->last);
    buffer_append_text(out, "{0}};\n");
}
