#include "sampler.h"

#include "codec/image.h"

enum { ATTEMPTS = 400 };

const char *const sampled_targets[SAMPLED_TARGET_COUNT][2] = {
    {"gfx600", ""},
    {"gfx700", ""},
    {"gfx803", ""},
    {"gfx810", ""},
    {"gfx900", ""},
    {"gfx908", ""},
    {"gfx90a", ""},
    {"gfx942", ""},
    {"gfx950", ""},
    {"gfx1010", ""},
    {"gfx1030", "+wavefrontsize64"},
    {"gfx1100", "+real-true16"},
    {"gfx1150", "-real-true16,+wavefrontsize64,+zero-unused-sources"},
    {"gfx1170", "+real-true16"},
    {"gfx1201", "-real-true16"},
    {"gfx1200", "+real-true16,+wavefrontsize64"},
    {"gfx1250", ""},
    {"gfx1310", ""},
};

bool sampler_init(struct sampler *sampler, const char *processor, const char *attributes, uint64_t seed)
{
    struct target_error error;
    *sampler = (struct sampler){.state = seed};
    if (!target_parse_id(&sampler->target, slice_of(processor), &error) ||
        !target_apply_attributes(&sampler->target, slice_of(attributes), &error))
        return false;
    bool is_present[FORM_COUNT] = {false};
    for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++)
        FOR_FORMS (first_form(sampler->target.processor->generation, mnemonic), form)
            is_present[form - all_forms] = true;
    for (size_t number = 0; number < FORM_COUNT; number++)
        if (is_present[number])
            sampler->forms[sampler->form_count++] = &all_forms[number];
    return true;
}

// SplitMix64.
uint64_t random_bits(struct sampler *sampler)
{
    uint64_t bits = sampler->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static bool one_in(struct sampler *sampler, size_t chances)
{
    return random_below(sampler, chances) == 0;
}

bool can_sample(const struct sampler *sampler, const struct form *form)
{
    const unsigned other_syntax = target_has(&sampler->target, FEATURE_TRUE16) ? FORM_FAKE16 : FORM_TRUE16;
    return !(form->flags & (other_syntax | FORM_SECOND_HALF | FORM_ASSEMBLE_ONLY)) &&
           target_meets(&sampler->target, form->condition);
}

// A class first and then a code of it, so that the few special registers come up as often as the many SGPRs.
static unsigned random_code(struct sampler *sampler, const struct slot *slot, unsigned count)
{
    const unsigned alignment = one_in(sampler, 16) ? 1 : scalar_alignment(count ? count : 1);
    if (slot->decodes & VECTOR_CLASSES && (!(slot->decodes & ~(VECTOR_CLASSES | CLASS(OFF))) || one_in(sampler, 2))) {
        const unsigned limit = slot->decodes & (CLASS(LOW_VGPR) | CLASS(LOW_HALF)) ? LOW_VGPR_COUNT : VGPR_COUNT;
        return VGPR_CODE + (count ? random_below(sampler, limit) / alignment * alignment : 0);
    }
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        const unsigned wanted = random_below(sampler, OPERAND_CLASS_COUNT);
        const unsigned start = random_below(sampler, VGPR_CODE);
        for (unsigned i = 0; slot->decodes >> wanted & 1 && i < VGPR_CODE; i++) {
            const unsigned code = (start + (start % 2 ? i : VGPR_CODE - i)) % VGPR_CODE;
            if (sampler->target.scalar_codes[width_of(count)][code].operand_class == wanted)
                return wanted == OPERAND_CLASS_SGPR ? code / alignment * alignment : code;
        }
    }
    return 0;
}

static void maybe_set(struct sampler *sampler, struct instruction *instruction, unsigned bit, size_t chances)
{
    set_bit(instruction, bit, bit != NO_BIT && one_in(sampler, chances));
}

static void sample_register(struct sampler *sampler, struct instruction *instruction, const struct slot *slot)
{
    unsigned code = random_code(sampler, slot, register_count(&sampler->target, instruction, slot));
    if (slot->scalar != NO_BIT && code < VGPR_CODE) {
        set_bit(instruction, slot->scalar, true);
        code += VGPR_CODE;
    }
    put_piece(instruction, slot->pieces[0], (code - slot->base) >> slot->shift);
    maybe_set(sampler, instruction, slot->given, 1);
    maybe_set(sampler, instruction, slot->half, code >= VGPR_CODE ? 2 : SIZE_MAX);
    maybe_set(sampler, instruction, slot->acc, code >= VGPR_CODE ? 4 : SIZE_MAX);
    maybe_set(sampler, instruction, slot->neg, 4);
    maybe_set(sampler, instruction, slot->abs, 4);
    maybe_set(sampler, instruction, slot->sext, 4);
}

// Small values, single bits and the edges of the range find more than uniform ones do.
static uint64_t random_value(struct sampler *sampler)
{
    switch (random_below(sampler, 5)) {
    case 0:
        return random_below(sampler, 4);
    case 1:
        return UINT64_C(1) << random_below(sampler, 24);
    case 2:
        return -(uint64_t)random_below(sampler, 20);
    case 3:
        return random_bits(sampler) >> random_below(sampler, 64);
    default:
        return random_bits(sampler);
    }
}

static uint64_t random_literal(struct sampler *sampler)
{
    const struct inline_float_row *row = &inline_float_table[random_below(sampler, INLINE_FLOAT_ROWS)];
    const uint64_t near_inline[] = {row->f16, row->bf16, row->f32, (uint64_t)row->f64, (uint64_t)row->f64 >> 32};
    if (one_in(sampler, 4))
        return near_inline[random_below(sampler, COUNT_OF(near_inline))];
    return one_in(sampler, 2) ? (uint16_t)random_bits(sampler) : random_value(sampler);
}

static void sample_modifiers(struct sampler *sampler, struct instruction *instruction, const struct layout *layout)
{
    for (size_t i = 0; i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        const bool is_common = slot->flags & SLOT_SHOWN || slot->field == FIELD_DMASK;
        uint64_t value = random_value(sampler);
        if (slot->flags & SLOT_STEP)
            value = slot->initial + value % 2;
        else if (slot->notation == NOTATION_DPP_CONTROL && one_in(sampler, 2))
            value = 0x100 + random_below(sampler, 0x70);
        else if (slot->notation == NOTATION_NAMED && !one_in(sampler, 4))
            value %= 3;
        if (slot->notation != NOTATION_HIDDEN && (is_common || one_in(sampler, 3)))
            put_value(instruction, slot, value);
    }
}

static void sample_address(struct sampler *sampler, struct instruction *instruction, const struct slot *slot)
{
    struct address address;
    const bool as_list = needs_address_list(instruction, slot) || (takes_address_list(slot) && one_in(sampler, 2));
    image_address_shape(&sampler->target, instruction, slot, as_list, &address);
    for (size_t i = 0; i < address.entry_count; i++)
        address.first[i] = (uint8_t)random_below(sampler, VGPR_COUNT);
    put_image_address(instruction, slot, &address);
}

static void sample_half(struct sampler *sampler, struct instruction *instruction, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    uint32_t initial[LAYOUT_WORDS];
    initial_words(&sampler->target, layout, initial);
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        instruction->words[i] |= initial[i];
    sample_modifiers(sampler, instruction, layout);
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (slot->notation == NOTATION_REGISTER) {
            sample_register(sampler, instruction, slot);
        } else if (slot->notation == NOTATION_ADDRESS_LIST) {
            sample_address(sampler, instruction, slot);
        } else if (slot->given == NO_BIT || one_in(sampler, 2)) {
            maybe_set(sampler, instruction, slot->given, 1);
            put_value(instruction, slot, random_value(sampler));
        }
    }
    instruction->words[0] |= form->opcode;
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        instruction->words[i] = (instruction->words[i] & ~layout->mask[i]) | layout->value[i] | (i ? 0 : form->opcode);
}

static const struct form *random_partner(struct sampler *sampler, const struct form *first)
{
    for (;;) {
        const struct form *form = sampler->forms[random_below(sampler, sampler->form_count)];
        if (form->flags & FORM_SECOND_HALF && form_layout(form)->size == form_layout(first)->size)
            return form;
    }
}

bool sample_instruction(struct sampler *sampler, const struct form *form, struct instruction *out)
{
    struct instruction bits = {.form = form, .size = form_layout(form)->size};
    sample_half(sampler, &bits, form);
    if (form->flags & FORM_FIRST_HALF)
        sample_half(sampler, &bits, random_partner(sampler, form));
    store64(&bits.words[bits.size / 4], random_literal(sampler));
    return decode_instruction(&sampler->target, bits.words, INSTRUCTION_MAX_SIZE, out);
}
