// Bytes to instruction: the top bits choose a table, the opcode a few candidates, and the first that fits is the form.
#include "codec/decode.h"

#include "codec/image.h"

static bool is_valid_scalar(const struct target *target, const struct slot *slot, unsigned code, unsigned count)
{
    const struct scalar_code meaning = target->scalar_codes[width_of(count)][code];
    if (!(slot->decodes >> meaning.operand_class & 1))
        return false;
    if (meaning.operand_class != OPERAND_CLASS_SGPR || meaning.register_row || count <= 1)
        return true;
    const unsigned end = code < target->sgpr_count ? target->sgpr_count : target->ttmp_code + target->ttmp_count;
    const unsigned start = code < target->sgpr_count ? 0 : target->ttmp_code;
    return code - (code - start) % scalar_alignment(count) + count <= end;
}

// Checks a register operand, and notes the literal that it asks for.
static inline bool take_register(const struct target *target, struct instruction *instruction, const struct slot *slot)
{
    const unsigned code = get_code(instruction, slot);
    const unsigned count = register_count(target, instruction, slot);
    if (code >= VGPR_CODE) {
        const unsigned classes = code < VGPR_CODE + LOW_VGPR_COUNT ? VECTOR_CLASSES : VECTOR_CLASSES & ~CLASS(LOW_VGPR);
        return slot->decodes & classes &&
               (code + count <= VGPR_CODE + VGPR_COUNT || target_has(target, FEATURE_VGPR_WINDOWS));
    }
    if (!is_valid_scalar(target, slot, code, count))
        return false;
    if (code >= LITERAL64_CODE && !(slot->decodes & CLASS(LDS_DIRECT) && target->scalar_codes[0][code].register_row)) {
        const uint8_t size = code == LITERAL_CODE ? 4 : 8;
        if (size > instruction->literal_size)
            instruction->literal_size = size;
    }
    return true;
}

static bool take_slots(const struct target *target, struct instruction *instruction, const struct layout *layout)
{
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (slot->notation == NOTATION_REGISTER) {
            if (!take_register(target, instruction, slot))
                return false;
        } else if (slot->notation == NOTATION_LITERAL) {
            if (4 * slot->count > instruction->literal_size)
                instruction->literal_size = (uint8_t)(4 * slot->count);
        } else if (slot->notation == NOTATION_ADDRESS_LIST) {
            instruction->size = (uint8_t)(layout->size + 4 * get_field(instruction, FIELD_NSA));
            if (!image_address_is_whole(target, instruction, slot))
                return false;
        }
    }
    for (size_t i = 0; layout->has_step && i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        if (slot->flags & SLOT_STEP && (uint64_t)get_number(instruction, slot) > 1)
            return false;
    }
    return true;
}

static inline bool take_operands(const struct target *target, struct instruction *instruction, const struct form *form)
{
    uint8_t literal_size;
    if (!are_valid_codes(form, look_up_codes(target, instruction, form), &literal_size))
        return take_slots(target, instruction, form_layout(form));
    if (literal_size > instruction->literal_size)
        instruction->literal_size = literal_size;
    return true;
}

// `unwanted` is FORM_TRUE16, FORM_FAKE16 or 0.
static const struct form *find_form(const struct target *target, struct instruction *instruction, bool second_half,
                                    unsigned unwanted, size_t available)
{
    const uint8_t literal_size = second_half ? instruction->literal_size : 0;
    FOR_CANDIDATES (candidates_for(target, instruction->words[0], second_half), list) {
        const struct form *form = &all_forms[list.first];
        if (form->flags & unwanted || !has_fixed_bits(instruction, form) || !target_meets(target, form->condition))
            continue;
        instruction->form = second_half ? instruction->form : form;
        instruction->size = form_layout(form)->size;
        instruction->literal_size = literal_size;
        if (take_operands(target, instruction, form) &&
            (size_t)instruction->size + instruction->literal_size <= available)
            return form;
    }
    instruction->literal_size = literal_size;
    return NULL;
}

__attribute__((noinline)) static bool decode_any(const struct target *target, const void *bytes, size_t available,
                                                 struct instruction *out)
{
    *out = (struct instruction){0};
    if (available >= INSTRUCTION_MAX_SIZE)
        memcpy(out->words, bytes, INSTRUCTION_MAX_SIZE);
    else if (available >= 4)
        memcpy(out->words, bytes, available);
    else
        return false;

    const bool true16 = target_has(target, FEATURE_TRUE16);
    // Only the true 16-bit syntax can name a high half in a short form.
    if (!find_form(target, out, false, true16 ? FORM_FAKE16 : FORM_TRUE16, available) &&
        (true16 || !find_form(target, out, false, FORM_FAKE16, available)))
        return false;
    if (out->form->flags & FORM_FIRST_HALF) {
        out->second = find_form(target, out, true, 0, available);
        if (!out->second)
            return false;
    }
    out->size += out->literal_size;
    take_words(out, out->words);
    return true;
}

static inline bool is_usual_half(const struct target *target, const struct instruction *instruction,
                                 const struct form *form, uint8_t *literal_size)
{
    return form != all_forms && has_fixed_bits(instruction, form) && target_meets(target, form->condition) &&
           are_valid_codes(form, look_up_codes(target, instruction, form), literal_size);
}

// `out` is as decode_usual() has left it.
__attribute__((noinline)) static bool decode_dual(const struct target *target, const void *bytes, size_t available,
                                                  struct instruction *out)
{
    const struct form *second = &all_forms[candidates_for(target, out->words[0], true).first];
    uint8_t literal_sizes[2];
    if (!is_usual_half(target, out, out->form, &literal_sizes[0]) ||
        !is_usual_half(target, out, second, &literal_sizes[1]))
        return decode_any(target, bytes, available, out);
    out->second = second;
    out->literal_size = literal_sizes[0] | literal_sizes[1];
    out->size = (uint8_t)(form_layout(second)->size + out->literal_size);
    take_words(out, bytes);
    return true;
}

bool decode_instruction(const struct target *target, const void *bytes, size_t available, struct instruction *out)
{
    struct operand_codes codes;
    if (available < INSTRUCTION_MAX_SIZE)
        return decode_any(target, bytes, available, out);
    if (decode_usual(target, bytes, out, &codes))
        return true;
    return out->form->flags & FORM_FIRST_HALF ? decode_dual(target, bytes, available, out)
                                              : decode_any(target, bytes, available, out);
}
