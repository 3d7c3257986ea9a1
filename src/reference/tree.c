// An instruction as a tree of maps and lists, for programs to read.
#include "codec/fields.h"
#include "codec/operands.h"
#include "codec/refusal.h"
#include "reference/reference.h"

#define EMPTY_LIST ((struct metadata){.kind = METADATA_LIST})

struct member {
    const char *key;
    struct metadata value;
};

#define MAP(memory, ...) map_of(memory, (const struct member[]){__VA_ARGS__, {NULL}})

// NULL gives nil.
static struct metadata text(const char *string)
{
    return string ? (struct metadata){.kind = METADATA_STRING, .text = slice_of(string)}
                  : (struct metadata){.kind = METADATA_NIL};
}

static struct metadata number(uint64_t value)
{
    return (struct metadata){.kind = METADATA_UNSIGNED, .number = value};
}

static struct metadata boolean(bool value)
{
    return (struct metadata){.kind = METADATA_BOOLEAN, .number = value};
}

static struct metadata map_of(struct memory *memory, const struct member *members)
{
    struct metadata map = {.kind = METADATA_MAP};
    while (members[map.count].key)
        map.count++;
    map.entries = MEMORY_ARRAY(memory, struct metadata_entry, map.count);
    for (size_t i = 0; i < map.count; i++)
        map.entries[i] = (struct metadata_entry){text(members[i].key), members[i].value};
    return map;
}

static void append(struct memory *memory, struct metadata *list, struct metadata item)
{
    if (!(list->count & (list->count - 1))) // The room is the next power of two.
        list->items = memory_resize(memory, list->items, list->count ? 2 * list->count : 1, sizeof item);
    list->items[list->count++] = item;
}

static struct metadata wave_sizes_of(struct memory *memory, unsigned sizes)
{
    struct metadata list = EMPTY_LIST;
    if (sizes & WAVE32)
        append(memory, &list, number(32));
    if (sizes & WAVE64)
        append(memory, &list, number(64));
    return list;
}

static struct metadata words_of(struct memory *memory, const uint32_t *words, size_t size, uint32_t in_first)
{
    struct metadata list = EMPTY_LIST;
    for (size_t i = 0; i < size / 4; i++)
        append(memory, &list, number(words[i] | (i ? 0 : in_first)));
    return list;
}

static struct metadata operand_of(struct memory *memory, const struct slot *slot)
{
    static const char mark_names[][5] = {[MARK_NEG] = "neg", [MARK_ABS] = "abs", [MARK_SEXT] = "sext"};
    struct metadata marks = EMPTY_LIST;
    for (unsigned mark = MARK_NEG; mark <= MARK_SEXT; mark *= 2)
        if (slot->marks & mark)
            append(memory, &marks, text(mark_names[mark]));
    struct metadata accepts = EMPTY_LIST;
    for (size_t i = 0; i < OPERAND_CLASS_COUNT; i++)
        if (slot->accepts >> i & 1)
            append(memory, &accepts, text(operand_class_names[i]));
    const bool size_varies = slot->flags & SLOT_GROWS || slot->sized_by || slot->notation == NOTATION_ADDRESS_LIST;
    // clang-format off
    return MAP(memory,
        {"name", text(slot_label(slot))},
        {"notation", text(notation_names[slot->notation])},
        {"type", text(value_type_table[slot->type].name)},
        {"registers", number(slot->count)},
        {"wave64_registers", number(slot->flags & SLOT_WAVE_SIZED ? slot->wave64_count : slot->count)},
        {"size_varies", boolean(size_varies)},
        {"read", boolean(slot->flags & SLOT_READ)},
        {"written", boolean(slot->flags & SLOT_WRITTEN)},
        {"optional", boolean(slot->flags & SLOT_OPTIONAL)},
        {"in_text", boolean(!(slot->flags & SLOT_UNWRITTEN))},
        {"accepts", accepts},
        {"marks", marks});
    // clang-format on
}

static struct metadata operands_of(struct memory *memory, const struct layout *layout)
{
    struct metadata list = EMPTY_LIST;
    for (size_t i = 0; i < layout->operand_count; i++)
        append(memory, &list, operand_of(memory, layout_slot(layout, i)));
    return list;
}

static struct metadata modifiers_of(struct memory *memory, const struct layout *layout)
{
    struct metadata list = EMPTY_LIST;
    for (size_t i = 0; i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        if (slot->notation != NOTATION_HIDDEN)
            append(memory, &list,
                   MAP(memory, {"name", text(slot_label(slot))}, {"notation", text(notation_names[slot->notation])},
                       {"default", number(slot->initial)}, {"required", boolean(slot->flags & SLOT_REQUIRED)}));
    }
    return list;
}

static struct metadata implicit_registers_of(struct memory *memory, const struct target *target,
                                             const struct form *form)
{
    struct operand implicit[INSTRUCTION_MAX_OPERANDS];
    struct metadata list = EMPTY_LIST;
    for (size_t i = 0, count = implicit_operands(target, form, implicit); i < count; i++)
        append(memory, &list,
               MAP(memory, {"name", text(implicit[i].name)}, {"read", boolean(implicit[i].flags & OPERAND_READ)},
                   {"written", boolean(implicit[i].flags & OPERAND_WRITTEN)}));
    return list;
}

static struct metadata fields_of(struct memory *memory, const struct form *form)
{
    struct encoding_field fields[MOST_ENCODING_FIELDS];
    const size_t count = form_fields(form, fields);
    struct metadata list = EMPTY_LIST;
    for (const struct encoding_field *field = fields; field < fields + count; field++) {
        char *name = memory_alloc(memory, strlen(field->name) + strlen(field->part) + 1, 1);
        stpcpy(stpcpy(name, field->name), field->part);
        append(memory, &list,
               MAP(memory, {"name", text(name)}, {"low", number(field->bits.low)}, {"width", number(field->bits.width)},
                   {"shift", number(field->shift)}));
    }
    return list;
}

static struct metadata either(const struct form *form, unsigned first_flag, const char *first, unsigned second_flag,
                              const char *second)
{
    return text(form->flags & first_flag ? first : form->flags & second_flag ? second : NULL);
}

static struct metadata form_of(struct memory *memory, const struct target *target, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    struct message *syntax = MEMORY_NEW(memory, struct message);
    describe_form(form, syntax);
    // clang-format off
    return MAP(memory,
        {"syntax", text(syntax->text)},
        {"suffix", text(suffix_text(form->suffix))},
        {"family", text(form_family_name(form))},
        {"size", number(layout->size)},
        {"opcode", number(form_opcode(form))},
        {"wave_sizes", wave_sizes_of(memory, form_wave_sizes(target->processor, form))},
        {"halves", either(form, FORM_TRUE16, "true16", FORM_FAKE16, "fake16")},
        {"dual_issue", either(form, FORM_FIRST_HALF, "first", FORM_SECOND_HALF, "second")},
        {"only", either(form, FORM_ASSEMBLE_ONLY, "assemble", FORM_DECODE_ONLY, "disassemble")},
        {"mask", words_of(memory, layout->mask, layout->size, 0)},
        {"match", words_of(memory, layout->value, layout->size, form->opcode)},
        {"operands", operands_of(memory, layout)},
        {"implicit", implicit_registers_of(memory, target, form)},
        {"modifiers", modifiers_of(memory, layout)},
        {"fields", fields_of(memory, form)});
    // clang-format on
}

struct metadata instruction_tree(struct memory *memory, const struct processor *processor, size_t mnemonic,
                                 const struct alias_list *aliases)
{
    struct metadata names = EMPTY_LIST;
    for (size_t i = 0; i < aliases->mnemonics.count; i++)
        if (is_alias_of(processor, aliases->mnemonics.items[i], mnemonic))
            append(memory, &names, text(mnemonic_name(aliases->mnemonics.items[i]).data));
    struct metadata forms = EMPTY_LIST;
    struct target target;
    target_init(&target, processor);
    FOR_FORMS_ON (processor, mnemonic, form)
        append(memory, &forms, form_of(memory, &target, form));
    const struct behaviour *behaviour = &all_behaviours[next_form(processor, mnemonic, NULL)->behaviour];
    return MAP(memory, {"name", text(mnemonic_name(mnemonic).data)}, {"aliases", names},
               {"class", text(instruction_class_names[behaviour->instruction_class])}, {"forms", forms});
}
