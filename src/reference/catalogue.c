#include "reference/catalogue.h"

#include "codec/fields.h"

#include <fnmatch.h>
#include <stdlib.h>

bool processor_has(const struct processor *processor, enum feature feature)
{
    return processor->features.words[feature / 64] >> (feature % 64) & 1;
}

unsigned processor_wave_sizes(const struct processor *processor)
{
    return (processor_has(processor, FEATURE_WAVE32_SUPPORT) ? WAVE32 : 0U) |
           (processor_has(processor, FEATURE_WAVE64_SUPPORT) ? WAVE64 : 0U);
}

unsigned form_wave_sizes(const struct processor *processor, const struct form *form)
{
    struct processor in_other_size = *processor;
    in_other_size.features.words[FEATURE_WAVE64 / 64] ^= UINT64_C(1) << (FEATURE_WAVE64 % 64);
    const unsigned usual = processor_has(processor, FEATURE_WAVE64) ? WAVE64 : WAVE32;
    const unsigned other = processor_wave_sizes(processor) & ~usual;
    return (processor_meets(processor, form->condition) ? usual : 0) |
           (other && processor_meets(&in_other_size, form->condition) ? other : 0);
}

const struct form *next_form(const struct processor *processor, size_t mnemonic, const struct form *previous)
{
    if (previous && previous->flags & FORM_LAST)
        return NULL;
    FOR_FORMS (previous ? previous + 1 : first_form(processor->generation, mnemonic), form)
        if (form_wave_sizes(processor, form))
            return form;
    return NULL;
}

bool is_own_name(const struct processor *processor, size_t mnemonic)
{
    const struct form *form = next_form(processor, mnemonic, NULL);
    return form && form->mnemonic == mnemonic;
}

bool is_alias_of(const struct processor *processor, size_t other, size_t mnemonic)
{
    const struct form *form = first_form(processor->generation, other);
    return other != mnemonic && form && form->mnemonic == mnemonic && next_form(processor, other, NULL);
}

struct alias_list aliases_on(struct memory *memory, const struct processor *processor)
{
    struct alias_list list = {0};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++)
        if (next_form(processor, i, NULL) && first_form(processor->generation, i)->mnemonic != i)
            *VECTOR_PUSH(memory, list.mnemonics) = (uint16_t)i;
    return list;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(mnemonic_name(*(const uint16_t *)a).data, mnemonic_name(*(const uint16_t *)b).data);
}

const uint16_t *sorted_mnemonics(struct memory *memory)
{
    uint16_t *order = MEMORY_ARRAY(memory, uint16_t, MNEMONIC_COUNT);
    for (size_t i = 0; i < MNEMONIC_COUNT; i++)
        order[i] = (uint16_t)i;
    qsort(order, MNEMONIC_COUNT, sizeof *order, compare_names);
    return order;
}

bool mnemonic_matches(const char *pattern, size_t mnemonic)
{
    return !pattern || fnmatch(pattern, mnemonic_name(mnemonic).data, FNM_CASEFOLD) == 0;
}

const char *slot_label(const struct slot *slot)
{
    return slot->notation == NOTATION_LITERAL ? "k" : field_names[slot->field];
}

uint32_t form_opcode(const struct form *form)
{
    const struct layout *layout = form_layout(form);
    struct instruction fixed = {0};
    memcpy(fixed.words, layout->value, sizeof layout->value);
    fixed.words[0] |= form->opcode;
    return get_value(&fixed, &(struct slot){.pieces = {layout->opcode[0], layout->opcode[1]}});
}

static struct encoding_field *add_pieces(struct encoding_field *out, const char *name, const struct piece *pieces,
                                         size_t count)
{
    for (unsigned i = 0, shift = 0; i < count && pieces[i].width; shift += pieces[i++].width)
        if (pieces[i].low != NO_BIT)
            *out++ = (struct encoding_field){name, "", pieces[i], shift};
    return out;
}

static struct encoding_field *add_single_bits(struct encoding_field *out, const struct slot *slot)
{
    const struct {
        const char *part;
        uint8_t bit;
    } singles[] = {{".neg", slot->neg}, {".abs", slot->abs},       {".sext", slot->sext},  {".half", slot->half},
                   {".acc", slot->acc}, {".scalar", slot->scalar}, {".given", slot->given}};
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        if (singles[i].bit != NO_BIT)
            *out++ = (struct encoding_field){slot_label(slot), singles[i].part, {singles[i].bit, 1}, 0};
    return out;
}

size_t form_fields(const struct form *form, struct encoding_field out[MOST_ENCODING_FIELDS])
{
    const struct layout *layout = form_layout(form);
    struct encoding_field *end = add_pieces(out, "opcode", layout->opcode, COUNT_OF(layout->opcode));
    for (size_t i = 0; i < (size_t)layout->operand_count + layout->modifier_count; i++)
        end = add_pieces(end, slot_label(layout_slot(layout, i)), layout_slot(layout, i)->pieces, MAX_PIECES);
    for (size_t i = 0; i < layout->operand_count; i++)
        end = add_single_bits(end, layout_slot(layout, i));
    return (size_t)(end - out);
}
