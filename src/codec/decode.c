// Bytes to instruction: the top bits choose a table, the opcode a few candidates, and the first that fits is the form.
#include "base/bytes16.h"
#include "codec/image.h"
#include "codec/plans.h"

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

// Which operands come next is hard to predict, so the plan checks them all without a branch. 0 if all are valid.
static inline unsigned plan_doubts(const struct target *target, const struct instruction *instruction,
                                   const struct form *form, uint8_t *literal_size)
{
    const struct layout *layout = form_layout(form);
    const struct planned_operand *operands = planned_operands(form);
    const bool wave64 = target_has(target, FEATURE_WAVE64);
    unsigned kinds = 0;
    unsigned doubts = layout->has_step;
    FOR_PLANNED_OPERANDS (layout->operand_count, i) {
        const unsigned kind = look_up_code(instruction, &operands[i], wave64)->kind;
        kinds |= kind;
        doubts |= kind & operands[i].decode_doubts;
    }
    *literal_size = kinds & CODE_LITERAL ? 4 : 0;
    return doubts;
}

static inline bool take_operands(const struct target *target, struct instruction *instruction, const struct form *form)
{
    uint8_t literal_size;
    if (plan_doubts(target, instruction, form, &literal_size))
        return take_slots(target, instruction, form_layout(form));
    if (literal_size > instruction->literal_size)
        instruction->literal_size = literal_size;
    return true;
}

static inline bool has_fixed_bits(const struct instruction *instruction, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    return !(((load64(instruction->words) & load64(layout->mask)) ^ load64(layout->value) ^ form->opcode) |
             ((load64(instruction->words + 2) & load64(layout->mask + 2)) ^ load64(layout->value + 2)));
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

// Copies as many words as the instruction has, and clears the others. `bytes` has room for the longest.
static inline void take_words(struct instruction *instruction, const void *bytes)
{
    static const uint32_t edge[2 * INSTRUCTION_MAX_WORDS] = {~0U, ~0U, ~0U, ~0U, ~0U};
    const uint32_t *keep = edge + INSTRUCTION_MAX_WORDS - instruction->size / 4;
    const unsigned_bytes16 head = load_bytes16(bytes) & load_bytes16((const char *)keep);
    instruction->words[4] = load32((const char *)bytes + sizeof head) & keep[4];
    memcpy(instruction->words, &head, sizeof head);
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

__attribute__((always_inline)) static inline bool plainly_fits(const struct target *target,
                                                               const struct instruction *instruction,
                                                               const struct form *form, uint8_t *literal_size)
{
    return has_fixed_bits(instruction, form) && target_meets(target, form->condition) &&
           !plan_doubts(target, instruction, form, literal_size);
}

// `out` has the first candidate and the words that its layout may have.
__attribute__((noinline)) static bool decode_unusual(const struct target *target, const void *bytes, size_t available,
                                                     struct instruction *out)
{
    const struct form *second = &all_forms[candidates_for(target, out->words[0], true).first];
    uint8_t literal_sizes[2];
    if (!(out->form->flags & FORM_FIRST_HALF) || !plainly_fits(target, out, out->form, &literal_sizes[0]) ||
        second == all_forms || !plainly_fits(target, out, second, &literal_sizes[1]))
        return decode_any(target, bytes, available, out);
    out->second = second;
    out->literal_size = literal_sizes[0] | literal_sizes[1];
    out->size = (uint8_t)(form_layout(second)->size + out->literal_size);
    take_words(out, bytes);
    return true;
}

// The fast path: the first candidate fits, and its plan has no doubts. It needs no loop and no call.
//
// The next instruction cannot start until this one's size is known, and the way to the form is a long chain of loads.
// So the size is taken from a guess that is quick to make, and the form only has to agree.
bool decode_instruction(const struct target *target, const void *bytes, size_t available, struct instruction *out)
{
    if (available < INSTRUCTION_MAX_SIZE)
        return decode_any(target, bytes, available, out);
    const uint64_t start = load64(bytes);
    const struct decode_table *table = decode_table_for(target, (uint32_t)start, false);
    const size_t first = candidates_in(table, (uint32_t)start).first;
    const struct form *form = &all_forms[first];
    const size_t size = likely_size(table, start);
    *out = (struct instruction){.form = form, .size = (uint8_t)size};
    memcpy(out->words, bytes, LAYOUT_WORDS * sizeof *out->words);
    uint8_t literal_size;
    if (form->flags & (FORM_FIRST_HALF | (target_has(target, FEATURE_TRUE16) ? FORM_FAKE16 : FORM_TRUE16)))
        return decode_unusual(target, bytes, available, out);
    if (!first || !plainly_fits(target, out, form, &literal_size) || form_layout(form)->size + literal_size != size)
        return decode_any(target, bytes, available, out);
    out->literal_size = literal_size;
    take_words(out, bytes);
    return true;
}
