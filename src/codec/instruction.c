#include "codec/fields.h"

_Static_assert((int)INSTRUCTION_MAX_MODIFIERS >= (int)MAX_MODIFIERS, "a list of modifiers must fit");

const char *instruction_mnemonic(const struct instruction *instruction)
{
    return mnemonic_name(instruction->form->mnemonic).data;
}

const char *instruction_second_mnemonic(const struct instruction *instruction)
{
    return instruction->second ? mnemonic_name(instruction->second->mnemonic).data : NULL;
}

const char *instruction_suffix(const struct instruction *instruction)
{
    return suffix_text(instruction->form->suffix);
}

enum instruction_class instruction_class(const struct instruction *instruction)
{
    return all_behaviours[instruction->form->behaviour].instruction_class;
}

bool instruction_has_trait(const struct instruction *instruction, enum trait trait)
{
    return form_has_trait(instruction->form, trait);
}

bool instruction_branch_distance(const struct instruction *instruction, int64_t *distance)
{
    if (!form_has_trait(instruction->form, TRAIT_JUMPS))
        return false;
    const struct slot *slot = find_slot(form_layout(instruction->form), FIELD_SIMM16);
    if (!slot || slot->notation != NOTATION_BRANCH)
        return false;
    *distance = 4 * sign_extend(get_value(instruction, slot), slot_width(slot));
    return true;
}

size_t instruction_modifiers(const struct instruction *instruction,
                             struct named_modifier out[INSTRUCTION_MAX_MODIFIERS])
{
    // Of a dual-issue instruction, only the second half can have a modifier.
    const struct layout *layout = form_layout(instruction->second ? instruction->second : instruction->form);
    size_t count = 0;
    for (size_t i = 0; i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        if (slot->notation != NOTATION_HIDDEN)
            out[count++] = (struct named_modifier){field_names[slot->field], get_number(instruction, slot)};
    }
    return count;
}
