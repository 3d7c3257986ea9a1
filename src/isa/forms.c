#include "isa/forms.h"

static const char suffix_texts[SUFFIX_COUNT][16] = SUFFIX_TEXTS;

const char *suffix_text(enum suffix suffix)
{
    return suffix_texts[suffix];
}

enum suffix long_suffix_of(struct slice name)
{
    for (enum suffix suffix = SUFFIX_E64_DPP; suffix >= SUFFIX_SDWA; suffix--)
        if (slice_ends_with(name, suffix_texts[suffix]))
            return suffix;
    return SUFFIX_NONE;
}

bool exists_on(const struct target *target, const struct form *forms)
{
    FOR_FORMS (forms, form)
        if (target_meets(target, form->condition))
            return true;
    return false;
}

const struct form *forms_by_any_name(const struct target *target, size_t mnemonic)
{
    const unsigned here = target->processor->generation;
    for (unsigned generation = 0; generation < GENERATION_COUNT; generation++) {
        const size_t first = mnemonic_forms[generation][mnemonic];
        for (size_t other = 0; first && other < MNEMONIC_COUNT; other++)
            if (mnemonic_forms[generation][other] == first && exists_on(target, first_form(here, other)))
                return first_form(here, other);
    }
    return NULL;
}

const struct slot *find_slot(const struct layout *layout, enum field field)
{
    for (size_t i = (size_t)layout->operand_count + layout->modifier_count; i-- > 0;)
        if (layout_slot(layout, i)->field == field)
            return layout_slot(layout, i);
    return NULL;
}

size_t modifier_index(const struct layout *layout, enum field field)
{
    size_t index = 0;
    while (index < layout->modifier_count && layout_modifier(layout, index)->field != field)
        index++;
    return index;
}

const struct slot *find_modifier(const struct layout *layout, enum field field)
{
    const size_t index = modifier_index(layout, field);
    return index < layout->modifier_count ? layout_modifier(layout, index) : NULL;
}

const struct register_row *find_register(const struct target *target, const struct word *word)
{
    if (!word->register_row)
        return NULL;
    const struct register_row *first = &register_table[word->register_row - 1];
    for (const struct register_row *row = first; row < register_table + REGISTER_ROWS; row++) {
        if (row != first && strcmp(row->name, first->name) != 0)
            break;
        if (target_meets(target, row->when))
            return row;
    }
    return NULL;
}
