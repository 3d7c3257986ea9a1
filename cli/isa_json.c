#include "isa_json.h"

#include "codec/fields.h"
#include "codec/refusal.h"
#include "reference/catalogue.h"

#include <jansson.h>

// Jansson passes a failed allocation up as NULL, through json_pack() and through this.
static json_t *appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *wave_sizes_json(unsigned sizes)
{
    json_t *list = sizes & WAVE32 ? json_pack("[i]", 32) : json_array();
    return sizes & WAVE64 ? appended(list, json_integer(64)) : list;
}

static json_t *words_json(const uint32_t *words, size_t size, uint32_t in_first)
{
    json_t *list = json_array();
    for (size_t i = 0; i < size / 4; i++)
        list = appended(list, json_integer(words[i] | (i ? 0 : in_first)));
    return list;
}

static json_t *marks_json(const struct slot *slot)
{
    static const char names[][5] = {[MARK_NEG] = "neg", [MARK_ABS] = "abs", [MARK_SEXT] = "sext"};
    json_t *list = json_array();
    for (unsigned mark = MARK_NEG; mark <= MARK_SEXT; mark *= 2)
        if (slot->marks & mark)
            list = appended(list, json_string(names[mark]));
    return list;
}

static json_t *operand_json(const struct slot *slot)
{
    json_t *accepts = json_array();
    for (size_t i = 0; i < OPERAND_CLASS_COUNT; i++)
        if (slot->accepts >> i & 1)
            accepts = appended(accepts, json_string(operand_class_names[i]));
    return json_pack(
        "{ss ss ss si si sb sb sb sb sb so so}", "name", slot_label(slot), "notation", notation_names[slot->notation],
        "type", value_type_table[slot->type].name, "registers", slot->count, "wave64_registers",
        slot->flags & SLOT_WAVE_SIZED ? slot->wave64_count : slot->count, "size_varies",
        slot->flags & SLOT_GROWS || slot->sized_by || slot->notation == NOTATION_ADDRESS_LIST, "read",
        slot->flags & SLOT_READ, "written", slot->flags & SLOT_WRITTEN, "optional", slot->flags & SLOT_OPTIONAL,
        "in_text", !(slot->flags & SLOT_UNWRITTEN), "accepts", accepts, "marks", marks_json(slot));
}

static json_t *operands_json(const struct layout *layout)
{
    json_t *list = json_array();
    for (size_t i = 0; i < layout->operand_count; i++)
        list = appended(list, operand_json(layout_slot(layout, i)));
    return list;
}

static json_t *modifiers_json(const struct layout *layout)
{
    json_t *list = json_array();
    for (size_t i = 0; i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        if (slot->notation != NOTATION_HIDDEN)
            list = appended(list, json_pack("{ss ss si sb}", "name", slot_label(slot), "notation",
                                            notation_names[slot->notation], "default", slot->initial, "required",
                                            slot->flags & SLOT_REQUIRED));
    }
    return list;
}

static json_t *implicit_json(const struct form *form)
{
    const uint64_t traits = all_behaviours[form->behaviour].traits;
    json_t *list = json_array();
    FOR_ROWS (implicit_register, row)
        if (traits & (row->read_by | row->written_by))
            list = appended(list, json_pack("{ss sb sb}", "name", row->name, "read", (traits & row->read_by) != 0,
                                            "written", (traits & row->written_by) != 0));
    return list;
}

static json_t *fields_json(const struct form *form)
{
    struct encoding_field fields[MOST_ENCODING_FIELDS];
    const size_t count = form_fields(form, fields);
    json_t *list = json_array();
    for (const struct encoding_field *field = fields; field < fields + count; field++)
        list = appended(list, json_pack("{ss+ si si si}", "name", field->name, field->part, "low", field->bits.low,
                                        "width", field->bits.width, "shift", field->shift));
    return list;
}

static const char *either(const struct form *form, unsigned first_flag, const char *first, unsigned second_flag,
                          const char *second)
{
    return form->flags & first_flag ? first : form->flags & second_flag ? second : NULL;
}

static json_t *form_json(const struct processor *processor, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    struct message syntax = {0};
    describe_form(form, &syntax);
    // clang-format off
    return json_pack("{ss ss ss si si so ss? ss? ss? so so so so so so}",
        "syntax", syntax.text,
        "suffix", suffix_text(form->suffix),
        "family", family_names[form->family],
        "size", layout->size,
        "opcode", form_opcode(form),
        "wave_sizes", wave_sizes_json(form_wave_sizes(processor, form)),
        "halves", either(form, FORM_TRUE16, "true16", FORM_FAKE16, "fake16"),
        "dual_issue", either(form, FORM_FIRST_HALF, "first", FORM_SECOND_HALF, "second"),
        "only", either(form, FORM_ASSEMBLE_ONLY, "assemble", FORM_DECODE_ONLY, "disassemble"),
        "mask", words_json(layout->mask, layout->size, 0),
        "match", words_json(layout->value, layout->size, form->opcode),
        "operands", operands_json(layout),
        "implicit", implicit_json(form),
        "modifiers", modifiers_json(layout),
        "fields", fields_json(form));
    // clang-format on
}

static json_t *instruction_json(const struct processor *processor, size_t mnemonic)
{
    json_t *aliases = json_array();
    for (size_t other = 0; other < MNEMONIC_COUNT; other++)
        if (is_alias_of(processor, other, mnemonic))
            aliases = appended(aliases, json_string(mnemonic_name(other).data));
    json_t *forms = json_array();
    FOR_FORMS_ON (processor, mnemonic, form)
        forms = appended(forms, form_json(processor, form));
    const struct behaviour *behaviour = &all_behaviours[next_form(processor, mnemonic, NULL)->behaviour];
    return json_pack("{ss so ss so}", "name", mnemonic_name(mnemonic).data, "aliases", aliases, "class",
                     instruction_class_names[behaviour->instruction_class], "forms", forms);
}

static int append_json_text(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void write_isa_json(const struct processor *processor, const char *pattern, struct buffer *out)
{
    // One instruction to a line, so that grep and diff work too.
    buffer_printf(out, "{\"schema\": 1, \"processor\": \"%s\", \"instructions\": [", processor->name);
    const uint16_t *order = sorted_mnemonics(out->memory);
    const char *separator = "\n";
    for (size_t i = 0; i < MNEMONIC_COUNT; i++) {
        if (!is_own_name(processor, order[i]) || !mnemonic_matches(pattern, order[i]))
            continue;
        buffer_append_text(out, separator);
        separator = ",\n";
        json_t *instruction = instruction_json(processor, order[i]);
        if (json_dump_callback(instruction, append_json_text, out, JSON_COMPACT) != 0)
            memory_fail(out->memory);
        json_decref(instruction);
    }
    buffer_append_text(out, "\n]}\n");
}
