#include "check.h"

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

// What two forms have in common cannot be why they collide.
static void add_own_makers(struct suspects *suspects, const struct made_form *made, const struct made_form *other)
{
    for (size_t i = 0; i < made->makers.count; i++)
        if (!is_suspect(&other->makers, made->makers.lines[i]))
            add_suspect(suspects, made->makers.lines[i]);
    if (made->row->in[made->generation].family != other->row->in[made->generation].family)
        add_suspect(suspects, made->row->group_line);
}

static void check_pair(struct catalog *catalog, const struct made_form *earlier, const struct made_form *later)
{
    const bool collision = collides(earlier, later) && collides(later, earlier);
    if ((!collision && !is_hidden_by(later, earlier)) || !can_coexist(catalog, earlier, later))
        return;
    const int generation = later->generation;
    const char *generation_name = catalog->generations->members.items[generation];
    catalog->reader->victim = later->row->line;
    struct suspects suspects = {.lines = {later->row == earlier->row ? later->form_row->line : later->row->line},
                                .count = 1};
    suspects.rival = earlier->row->line;
    add_own_makers(&suspects, later, earlier);
    add_own_makers(&suspects, earlier, later);
    if (later->row == earlier->row)
        report_among(catalog->reader, &suspects, "form %s cannot be reached on %s: form %s has the same %s",
                     later->form_row->name, generation_name, earlier->form_row->name, collision ? "encoding" : "text");
    else
        report_among(catalog->reader, &suspects, "%s has the encoding of %s (%s:%u) on %s",
                     later->row->in[generation].name, earlier->row->in[generation].name, earlier->row->line->file,
                     earlier->row->line->number, generation_name);
    catalog->reader->victim = NULL;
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
    FOR_EACH (description->instructions, row) {
        if (name_map_get(&reached, (struct slice){(char *)&row, sizeof(void *)}))
            continue;
        struct suspects suspects = {.lines = {row->line, row->group_line}, .count = 2};
        for (size_t generation = 0; generation < MAX_GENERATIONS; generation++)
            if (row->in[generation].family)
                add_suspect(&suspects, row->in[generation].family->line);
        catalog->reader->victim = row->line;
        report_among(catalog->reader, &suspects, "no processor has %s", row->line->words[0]);
    }
    catalog->reader->victim = NULL;
    end_stage(catalog->reader);
    FOR_EACH (description->families, family)
        FOR_EACH ((*family)->forms, form)
            if (!name_map_get(&reached, (struct slice){(char *)&form, sizeof(void *)}))
                report_among(catalog->reader, &(struct suspects){.lines = {form->line, (*family)->line}, .count = 2},
                             "no instruction has form %s on any processor", form->name);
}

// A form declares its own name, so only its likeness to a common one shows a typing mistake.
static void check_form_name(const struct description *description, const struct form_row *form)
{
    struct reader *reader = description->catalog->reader;
    FOR_EACH (description->form_names->members, other) {
        struct suggestion name = {.typed = slice_of(*other)};
        offer_if_mistyped(reader, &name, form->name);
        if (name.best.size && name.distance == 1)
            report(reader, form->line, "only this form is named '%s'; did you mean '%s'?", form->name, *other);
    }
}

void check_unused(const struct description *description)
{
    struct reader *reader = description->catalog->reader;
    FOR_DECLARATIONS (reader, "bundle", bundle)
        if (!bundle->head.is_used[1])
            report(reader, &bundle->head, "nothing uses bundle %s", bundle->head.words[1]);
    FOR_EACH (description->families, family)
        FOR_EACH ((*family)->forms, form)
            check_form_name(description, form);
    end_stage(reader);
    FOR_EACH (description->formats.all, format) {
        if (!format->line->is_used[1]) {
            report(reader, format->line, "nothing uses format %s", format->name);
            continue;
        }
        FOR_EACH (format->rows, field)
            if (field->role == ROLE_VALUE && !*field->line->is_used)
                report(reader, field->line, "nothing uses field %s", field->name);
    }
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
    if (end_stage(description->catalog->reader))
        check_reached(forms);
}
