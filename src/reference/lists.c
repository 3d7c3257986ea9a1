// Lists over many instructions: a search, what a feature gates, how two processors differ, and the processors.
#include "codec/refusal.h"
#include "reference/catalogue.h"
#include "reference/grouping.h"
#include "reference/reference.h"

enum { NAME_WIDTH = 40 };

// For one processor, its first form says most; for all, where the instruction is to be had.
static bool describe_match(const struct processor *processor, size_t mnemonic, struct message *out)
{
    if (!processor) {
        message_add(out, "%-*s ", NAME_WIDTH, mnemonic_name(mnemonic).data);
        describe_owners(mnemonic, out);
        return true;
    }
    const struct form *form = next_form(processor, mnemonic, NULL);
    if (form && form->mnemonic == mnemonic)
        describe_form(form, out);
    else if (form)
        message_add(out, "%s = %s", mnemonic_name(mnemonic).data, mnemonic_name(form->mnemonic).data);
    return form;
}

size_t write_matches(const struct processor *processor, const char *pattern, struct buffer *out)
{
    const uint16_t *order = sorted_mnemonics(out->memory);
    size_t count = 0;
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        struct message line = {0};
        if (mnemonic_matches(pattern, order[i]) && describe_match(processor, order[i], &line)) {
            buffer_printf(out, "%s\n", line.text);
            count++;
        }
    }
    return count;
}

struct gate {
    enum feature feature;
    bool conditions[CONDITION_COUNT];  // Those that need the feature.
    bool instructions[MNEMONIC_COUNT]; // Those of which, on some processor, every form does.
};

static bool gates_form(const struct gate *gate, const struct form *form)
{
    return gate->conditions[form->condition] || (gate->feature == FEATURE_TRUE16 && form->flags & FORM_TRUE16);
}

static void find_conditions(struct gate *gate)
{
    for (const struct condition_term *term = condition_terms; term < condition_terms + CONDITION_TERM_COUNT; term++)
        gate->conditions[term->condition] |= term->required.words[gate->feature / 64] >> (gate->feature % 64) & 1;
}

// The tables leave a feature out of a condition where the whole generation has it. What it gates in one generation
// therefore counts in the others too, under whatever name it has there.
static void find_instructions(struct gate *gate, size_t mnemonic)
{
    bool is_gated = false;
    for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
        const struct form *first = first_form(processor->generation, mnemonic);
        bool all_are_gated = first && first->mnemonic == mnemonic;
        FOR_FORMS (first, form)
            all_are_gated &= gate->conditions[form->condition];
        is_gated |= all_are_gated;
    }
    for (size_t i = 0; is_gated && i < PROCESSOR_COUNT; i++) {
        const struct form *form = next_form(&processors[i], mnemonic, NULL);
        if (form && processor_has(&processors[i], gate->feature))
            gate->instructions[form->mnemonic] = true;
    }
}

bool gates_forms(enum feature feature)
{
    struct gate gate = {feature};
    find_conditions(&gate);
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++)
            FOR_FORMS (first_form((unsigned)generation, mnemonic), form)
                if (gates_form(&gate, form))
                    return true;
    return false;
}

size_t write_gated_forms(const struct processor *chosen, enum feature feature, struct buffer *out)
{
    struct gate gate = {feature};
    find_conditions(&gate);
    for (size_t i = 0; i < MNEMONIC_COUNT; i++)
        find_instructions(&gate, i);

    const uint16_t *order = sorted_mnemonics(out->memory);
    struct grouping grouping = {0};
    struct buffer text = {.memory = out->memory};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
            const bool is_all_gated = gate.instructions[order[i]] && processor_has(processor, feature);
            FOR_FORMS (!chosen || processor == chosen ? first_form(processor->generation, order[i]) : NULL, form) {
                if (!(is_all_gated || gates_form(&gate, form)) || form->mnemonic != order[i] ||
                    !form_wave_sizes(processor, form))
                    continue;
                struct message syntax = {0};
                describe_form(form, &syntax);
                buffer_append_text(&text, syntax.text);
                add_to_group(&grouping, &text, processor);
            }
        }
    }
    for (size_t i = 0; i < grouping.groups.count; i++) {
        struct message owners = {0};
        describe_processors(grouping.groups.items[i]->has, &owners);
        buffer_printf(out, "%s%s%s\n", grouping.groups.items[i]->text, chosen ? "" : "  on ",
                      chosen ? "" : owners.text);
    }
    return grouping.groups.count;
}

struct change_list {
    const char *title;
    struct buffer lines;
    size_t count;
};

static void add_change(struct change_list *list, size_t mnemonic, const struct form *successor)
{
    buffer_printf(&list->lines, "  %s%s%s\n", mnemonic_name(mnemonic).data, successor ? " -> " : "",
                  successor ? mnemonic_name(successor->mnemonic).data : "");
    list->count++;
}

// The row of the description comes before the name, which a later generation may give to another instruction.
static const struct form *find_successor(const struct form *old, const struct processor *processor)
{
    const uint16_t row = form_rows[old - all_forms];
    const struct form *namesake = next_form(processor, old->mnemonic, NULL);
    if (namesake && form_rows[namesake - all_forms] == row)
        return namesake;
    for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++) {
        const struct form *form = first_form(processor->generation, mnemonic);
        if (form && form_rows[form - all_forms] == row && (form = next_form(processor, mnemonic, NULL)))
            return form;
    }
    return namesake;
}

void write_differences(const struct processor *from, const struct processor *to, struct buffer *out)
{
    enum { NEW, GONE, RENAMED };
    struct change_list lists[] = {[NEW] = {"New", {.memory = out->memory}},
                                  [GONE] = {"Gone", {.memory = out->memory}},
                                  [RENAMED] = {"Renamed", {.memory = out->memory}}};
    const uint16_t *order = sorted_mnemonics(out->memory);
    bool is_successor[MNEMONIC_COUNT] = {0};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        if (!is_own_name(from, order[i]))
            continue;
        const struct form *successor = find_successor(next_form(from, order[i], NULL), to);
        if (successor)
            is_successor[successor->mnemonic] = true;
        if (!successor || successor->mnemonic != order[i])
            add_change(&lists[successor ? RENAMED : GONE], order[i], successor);
    }
    for (size_t i = 0; i < MNEMONIC_COUNT; i++)
        if (is_own_name(to, order[i]) && !is_successor[order[i]])
            add_change(&lists[NEW], order[i], NULL);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        buffer_printf(out, "%s%s in %s: %zu\n%s", i ? "\n" : "", lists[i].title, to->name, lists[i].count,
                      buffer_text(&lists[i].lines));
}

void write_processors(struct buffer *out)
{
    static const char wave_texts[][16] = {
        [WAVE32] = "wave32", [WAVE64] = "wave64", [WAVE32 | WAVE64] = "wave32, wave64"};
    for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
        buffer_printf(out, "%-16s %-8s %s", processor->name, generation_names[processor->generation],
                      wave_texts[processor_wave_sizes(processor)]);
        FOR_ROWS (old_processor_name, row)
            if (strcmp(row->processor, processor->name) == 0)
                buffer_printf(out, "; also %s", row->name);
        buffer_append_char(out, '\n');
    }
}
