// The checks that compare forms with each other.
#include "forms.h"

// Whether some processor of the generation, in some mode, meets both conditions.
static bool can_coexist(struct catalog *catalog, const struct made_form *a, const struct made_form *b)
{
    const unsigned syntaxes = (a->form.flags | b->form.flags) & (FORM_TRUE16 | FORM_FAKE16);
    if (syntaxes == (FORM_TRUE16 | FORM_FAKE16))
        return false;
    const unsigned both = both_conditions(catalog, a->form.condition, b->form.condition);
    FOR_EACH (catalog->processors, processor) {
        FOR_EACH (catalog->conditions.items[both].terms, term) {
            struct features features = processor->features;
            for (size_t i = 0; i < COUNT_OF(features.words); i++)
                features.words[i] = (features.words[i] & ~catalog->modes.words[i]) |
                                    (term->required.words[i] & catalog->modes.words[i]);
            if (processor->generation == a->generation && condition_holds(catalog, both, a->generation, &features))
                return true;
        }
    }
    return false;
}

static uint32_t value_word(const struct made_form *made, size_t i)
{
    return made->layout->value[i] | (i ? 0 : made->form.opcode);
}

// Two forms may match the same bytes only if the decoder has a reason to prefer one: it is longer, or it is a form of
// the same instruction that fixes other bits.
static bool collides(const struct made_form *a, const struct made_form *b)
{
    const unsigned apart = FORM_FIRST_HALF | FORM_SECOND_HALF;
    if ((a->form.flags | b->form.flags) & FORM_ASSEMBLE_ONLY || (a->form.flags ^ b->form.flags) & apart)
        return false;
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        if ((value_word(a, i) ^ value_word(b, i)) & a->layout->mask[i] & b->layout->mask[i])
            return false;
    if (a->row != b->row)
        return a->layout->size == b->layout->size || a->layout->size != 2 * b->layout->size;
    return !memcmp(a->layout->mask, b->layout->mask, sizeof a->layout->mask);
}

// The assembler takes the first form that fits, so a later one with the very same slots is never chosen.
static bool is_hidden_by(const struct made_form *later, const struct made_form *earlier)
{
    const unsigned apart = FORM_FIRST_HALF | FORM_SECOND_HALF | FORM_DECODE_ONLY;
    return later->row == earlier->row && later->form.suffix == earlier->form.suffix &&
           !((later->form.flags ^ earlier->form.flags) & apart) && !later->layout->has_required &&
           later->layout->slots == earlier->layout->slots &&
           later->layout->operand_count == earlier->layout->operand_count &&
           later->layout->modifier_count == earlier->layout->modifier_count;
}

static void check_pair(struct catalog *catalog, const struct made_form *earlier, const struct made_form *later)
{
    const bool collision = collides(earlier, later) && collides(later, earlier);
    if ((!collision && !is_hidden_by(later, earlier)) || !can_coexist(catalog, earlier, later))
        return;
    const int generation = later->generation;
    const char *generation_name = catalog->generations->members.items[generation];
    catalog->reader->victim = later->row;
    if (later->row == earlier->row)
        report(catalog->reader, later->form_row->line, "form %s cannot be reached on %s: form %s has the same %s",
               later->form_row->name, generation_name, earlier->form_row->name, collision ? "encoding" : "text");
    else if (later->row->in[generation].opcode != earlier->row->in[generation].opcode &&
             later->form_row == earlier->form_row)
        report(catalog->reader, later->form_row->line, "form %s drops bits of the opcode", later->form_row->name);
    else
        report(catalog->reader, later->row->line, "%s has the encoding of %s (%s:%u) on %s",
               later->row->in[generation].name, earlier->row->in[generation].name, earlier->row->line->file,
               earlier->row->line->number, generation_name);
}

static void check_reached(struct forms *forms)
{
    struct description *description = forms->description;
    struct catalog *catalog = description->catalog;
    struct name_map reached = {0};
    for (struct made_form *made = forms->all.items + 1; made < forms->all.items + forms->all.count; made++) {
        if (!can_coexist(catalog, made, made))
            continue;
        *name_map_slot(catalog->reader->memory, &reached, (struct slice){(char *)&made->row, sizeof(void *)}) = made;
        *name_map_slot(catalog->reader->memory, &reached, (struct slice){(char *)&made->form_row, sizeof(void *)}) =
            made;
    }
    FOR_EACH (description->instructions, row)
        if (!name_map_get(&reached, (struct slice){(char *)&row, sizeof(void *)}))
            report(catalog->reader, row->line, "no processor has %s", row->line->words[0]);
    FOR_EACH (description->families, family)
        FOR_EACH ((*family)->forms, form)
            if (!catalog->reader->mistakes.count &&
                !name_map_get(&reached, (struct slice){(char *)&form, sizeof(void *)}))
                report(catalog->reader, form->line, "no instruction has form %s on any processor", form->name);
}

static void check_modifier_names(struct description *description, const struct items *items)
{
    FOR_EACH (items->all, item)
        if (item->kind == ITEM_MODIFIER && find_member(description->formats.field_names, slice_of(item->name)) < 0)
            report(description->catalog->reader, item->line, "no format has a field named %s", item->name);
}

void check_forms(struct forms *forms)
{
    struct description *description = forms->description;
    const struct made_form *end = forms->all.items + forms->all.count;
    for (const struct made_form *earlier = forms->all.items + 1; earlier < end; earlier++) {
        const uint32_t mask = earlier->layout->mask[0];
        for (const struct made_form *later = earlier + 1; later < end && later->generation == earlier->generation;
             later++)
            if (later->row == earlier->row ||
                !((value_word(earlier, 0) ^ value_word(later, 0)) & mask & later->layout->mask[0]))
                check_pair(description->catalog, earlier, later);
    }
    FOR_EACH (description->instructions, row) {
        description->catalog->reader->victim = row;
        check_modifier_names(description, row->group);
        check_modifier_names(description, &row->items);
    }
    description->catalog->reader->victim = NULL;
    check_reached(forms);
}
