// tests/differential/differences.toml has a row for each gap, and the differential test holds this file against them.
#include "syntax/llvm_gaps.h"

#include "codec/encode.h"

// LLVM reads 1/(2*pi) as a literal in some operands, and so refuses it in a form that has no room for one.
static bool lacks_inverse_two_pi(const struct form *form, const struct slot *slot)
{
    const enum constant_kind kind = slot_constants(slot);
    if (form->suffix < SUFFIX_SDWA)
        return slot->count > 2;
    return !(slot->marks & MARK_NEG) || (kind != CONSTANT_KIND_HALF && kind != CONSTANT_KIND_INT32);
}

// LLVM forgets lit() inside neg() and abs(), and refuses it in some short forms that take a pair of halves.
static bool loses_lit(const struct target *target, const struct instruction *instruction, const struct slot *slot)
{
    const enum constant_kind kind = slot_constants(slot);
    const bool is_pair = kind == CONSTANT_KIND_PACKED_HALF || kind == CONSTANT_KIND_SPLAT_HALF;
    return (get_bit(instruction, slot->neg) || get_bit(instruction, slot->abs) ||
            (is_pair && slot->flags & SLOT_FOLDS)) &&
           inline_code(target, kind, get_literal(instruction));
}

static bool is_operand_in_gap(const struct target *target, const struct instruction *instruction,
                              const struct form *form, const struct slot *slot)
{
    const unsigned code = get_code(instruction, slot);
    if (code >= VGPR_CODE)
        return form_has_trait(form, TRAIT_ATOMIC) && slot->field == FIELD_VDST && is_agpr(instruction, slot);
    if (code == LITERAL_CODE)
        return loses_lit(target, instruction, slot);
    if (target->scalar_codes[WIDTH_ONE][code].operand_class == OPERAND_CLASS_INLINE)
        return slot_constants(slot) == CONSTANT_KIND_SPLAT_HALF ||
               (instruction->second && get_bit(instruction, slot->neg)) ||
               (slot_constants(slot) == CONSTANT_KIND_PACKED32 && !(slot->accepts & CLASS(SGPR))) ||
               (slot_constants(slot) == CONSTANT_KIND_HALF && get_bit(instruction, slot->sext)) ||
               (code == inline_float_table[INLINE_FLOAT_ROWS - 1].code && lacks_inverse_two_pi(form, slot));
    return slot->count == 3 && code - target->ttmp_code < target->ttmp_count;
}

static bool is_image_in_gap(const struct instruction *instruction)
{
    if (instruction_has_trait(instruction, TRAIT_GATHERS) && get_field(instruction, FIELD_TFE) &&
        get_field(instruction, FIELD_D16))
        return true;
    // A multisampled image has no levels, and cannot be sampled.
    return image_dimension_table[get_field(instruction, FIELD_DIM)].multisampled &&
           (find_slot(form_layout(instruction->form), FIELD_SSAMP) ||
            (instruction_has_trait(instruction, TRAIT_IMAGE_LEVEL) &&
             !instruction_has_trait(instruction, TRAIT_NO_COORDINATES)));
}

static bool is_half_in_gap(const struct target *target, const struct instruction *instruction, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (slot->notation == NOTATION_REGISTER && is_operand_in_gap(target, instruction, form, slot))
            return true;
    }
    const struct slot *selection = find_slot(layout, FIELD_OP_SEL);
    return form_has_trait(form, TRAIT_NOT_IN_LLVM) || (selection && has_accumulator_element(form, selection) &&
                                                       get_bit(instruction, layout_slot(layout, 0)->half));
}

bool is_in_llvm_gap(const struct target *target, const struct instruction *instruction)
{
    return is_half_in_gap(target, instruction, instruction->form) ||
           (instruction->second && is_half_in_gap(target, instruction, instruction->second)) ||
           (form_layout(instruction->form)->rules >> RULE_IMAGE_RULE & 1 && is_image_in_gap(instruction));
}
