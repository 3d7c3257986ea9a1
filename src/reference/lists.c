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

size_t write_gated_forms(const struct processor *chosen, enum feature feature, struct buffer *out)
{
    bool needs_it[CONDITION_COUNT] = {0};
    for (const struct condition_term *term = condition_terms; term < condition_terms + CONDITION_TERM_COUNT; term++)
        needs_it[term->condition] |= term->required.words[feature / 64] >> (feature % 64) & 1;

    const uint16_t *order = sorted_mnemonics(out->memory);
    struct grouping grouping = {0};
    struct buffer text = {.memory = out->memory};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
            FOR_FORMS (!chosen || processor == chosen ? first_form(processor->generation, order[i]) : NULL, form) {
                if (!needs_it[form->condition] || form->mnemonic != order[i] || !form_wave_sizes(processor, form))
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

void write_differences(const struct processor *from, const struct processor *to, struct buffer *out)
{
    enum { NEW, GONE, RENAMED };
    struct change_list lists[] = {[NEW] = {"New", {.memory = out->memory}},
                                  [GONE] = {"Gone", {.memory = out->memory}},
                                  [RENAMED] = {"Renamed", {.memory = out->memory}}};
    struct target target;
    target_init(&target, to);
    const uint16_t *order = sorted_mnemonics(out->memory);
    bool is_new_name[MNEMONIC_COUNT] = {0};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        if (!is_own_name(from, order[i]) || is_own_name(to, order[i]))
            continue;
        const struct form *successor = forms_by_any_name(&target, order[i]);
        struct change_list *list = &lists[successor ? RENAMED : GONE];
        buffer_printf(&list->lines, "  %s%s%s\n", mnemonic_name(order[i]).data, successor ? " -> " : "",
                      successor ? mnemonic_name(successor->mnemonic).data : "");
        list->count++;
        if (successor)
            is_new_name[successor->mnemonic] = true;
    }
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        if (is_own_name(to, order[i]) && !is_own_name(from, order[i]) && !is_new_name[order[i]]) {
            buffer_printf(&lists[NEW].lines, "  %s\n", mnemonic_name(order[i]).data);
            lists[NEW].count++;
        }
    }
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
