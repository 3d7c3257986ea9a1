// Lays out a form: its fields, its fixed bits, and what it does.
#include "draft.h"

static struct reader *reader_of(const struct draft *draft)
{
    return draft->description->catalog->reader;
}

static const char *generation_of(const struct draft *draft)
{
    return draft->description->catalog->generations->members.items[draft->generation];
}

const struct field *find_field(const struct draft *draft, const char *name)
{
    // A later format's field hides an earlier one of the same name.
    for (size_t i = draft->field_count; i-- > 0;)
        if (*draft->fields[i].name == *name && same(draft->fields[i].name, name))
            return &draft->fields[i];
    return NULL;
}

bool is_removed(const struct draft *draft, const char *name)
{
    FOR_ITEMS (draft, ITEM_NO, item)
        if (same(item->name, name))
            return true;
    return false;
}

void claim_bit(struct draft *draft, const struct field *field, unsigned bit)
{
    const struct field *owner = draft->owners[bit];
    if (owner && owner != field) {
        const struct field *wider = field_width(owner) > field_width(field) ? owner : field;
        report(reader_of(draft), wider->line, "fields %s and %s overlap at bit %u on %s", owner->name, field->name, bit,
               generation_of(draft));
    }
    draft->owners[bit] = field;
}

void report_missing_field(struct draft *draft, const struct item *item)
{
    const bool is_known = find_member(draft->description->formats.field_names, slice_of(item->name)) >= 0;
    if (!draft->format)
        report(reader_of(draft), draft->form_row->line, "form %s has no format", draft->form_row->name);
    else if (is_known || draft->format->is_faulty)
        report(reader_of(draft), draft->format->line, "format %s has no field for %s on %s", draft->format->name,
               item->name, generation_of(draft));
    else
        report(reader_of(draft), item->line, "no format has a field named %s", item->name);
}

static void fix_field(struct draft *draft, const struct line *line, const struct field *field, uint64_t value,
                      bool is_pin)
{
    const unsigned width = field_width(field);
    if (value >> width)
        report(reader_of(draft), line, "0x%llx does not fit the %u bits of %s on %s", (unsigned long long)value, width,
               field->name, generation_of(draft));
    for (unsigned i = 0; i < width; i++) {
        const unsigned bit = field_bit(field, i);
        put_bit(&draft->mask, bit, true);
        put_bit(&draft->value, bit, value >> i & 1);
        if (!is_pin) {
            claim_bit(draft, field, bit);
            put_bit(&draft->initial, bit, value >> i & 1);
        }
    }
    draft->layout.has_required |= is_pin;
}

// An assignment to a field that the generation lacks does nothing, so that one form can serve many generations.
static void assign(struct draft *draft, const struct item *item)
{
    const struct field *field = find_field(draft, item->name);
    if (field)
        fix_field(draft, item->line, field, item->kind == ITEM_PRESET ? field->value : (uint64_t)item->value,
                  item->kind == ITEM_PIN);
}

static void add_format(struct draft *draft, const struct item *item)
{
    if (!draft->format || item->format->is_faulty)
        draft->format = item->format;
    FOR_EACH (item->format->fields[draft->generation], source) {
        if (draft->field_count == MAX_DRAFT_FIELDS) {
            report(reader_of(draft), item->line, "a form has room for %d fields", MAX_DRAFT_FIELDS);
            return;
        }
        struct field *field = &draft->fields[draft->field_count++];
        *field = *source;
        for (size_t i = 0; i < field->piece_count; i++) {
            const int64_t end = field->pieces[i].low + field->pieces[i].width + item->value;
            if (item->value < 0 || end > (field->is_tail ? NO_BIT : 32 * LAYOUT_WORDS)) {
                report(reader_of(draft), item->line, "a form has room for %d bits", 32 * LAYOUT_WORDS);
                field->piece_count = 0;
                return;
            }
            field->pieces[i].low = (uint8_t)(field->pieces[i].low + item->value);
            if (!field->is_tail && end > 8 * (int64_t)draft->layout.size)
                draft->layout.size = (uint8_t)(align_up((uint64_t)end, 32) / 8);
        }
        // A moved format is a second instruction word, whose tag stays even if another comes.
        if (item->value && field->role == ROLE_FIXED)
            field->name = "moved tag";
    }
}

static bool is_assignment(const struct item *item)
{
    return item->kind == ITEM_ASSIGN || item->kind == ITEM_PIN || item->kind == ITEM_PRESET;
}

// An assignment among the formats sees only those before it: "vop2 src0=0xfa dpp16" fixes the first src0.
static void lay_out_fields(struct draft *draft)
{
    size_t first_format = draft->item_count;
    for (size_t i = 0; i < draft->item_count; i++) {
        const struct item *item = draft->items[i];
        if (item->kind == ITEM_FORMAT) {
            first_format = first_format < i ? first_format : i;
            add_format(draft, item);
        } else if (i > first_format && is_assignment(item)) {
            assign(draft, item);
        }
    }
    for (size_t i = 0; i < first_format; i++)
        if (is_assignment(draft->items[i]))
            assign(draft, draft->items[i]);
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++)
        if (field->role == ROLE_FIXED && find_field(draft, field->name) == field)
            fix_field(draft, field->line, field, field->value, false);
}

static void place_opcode(struct draft *draft)
{
    uint64_t opcode = draft->row->in[draft->generation].opcode;
    FOR_ITEMS (draft, ITEM_OPCODE_OFFSET, item)
        opcode += (uint64_t)item->value;
    const struct field *field = find_field(draft, "op");
    if (!field) {
        if (opcode)
            report_missing_field(draft, &(struct item){.line = draft->form_row->line, .name = "op"});
        return;
    }
    fix_field(draft, draft->row->line, field, opcode, false);
    memcpy(draft->layout.opcode, field->pieces, sizeof draft->layout.opcode);
    for (unsigned i = 0; i < field_width(field); i++)
        if (field_bit(field, i) < 32)
            draft->form.opcode |= (uint32_t)(opcode >> i & 1) << field_bit(field, i);
}

static void fill_defaults(struct draft *draft)
{
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++)
        for (unsigned i = 0; field->role == ROLE_DEFAULT && i < field_width(field); i++)
            if (!draft->owners[field_bit(field, i)])
                put_bit(&draft->initial, field_bit(field, i), field->value >> i & 1);
}

static void gather_behaviour(struct draft *draft)
{
    FOR_ITEMS (draft, ITEM_CLASS, item)
        draft->behaviour.instruction_class = (uint8_t)item->value;
    FOR_ITEMS (draft, ITEM_TRAIT, item)
        draft->behaviour.traits |= (uint64_t)!is_removed(draft, item->name) << item->value;
    FOR_ITEMS (draft, ITEM_RULE, item)
        draft->layout.rules |= (uint16_t)(!is_removed(draft, item->name) << item->value);
    FOR_ITEMS (draft, ITEM_FORM_FLAG, item)
        draft->form.flags |= (uint16_t)item->value;
}

void build_draft(struct draft *draft)
{
    lay_out_fields(draft);
    place_opcode(draft);
    build_slots(draft);
    fill_defaults(draft);
    gather_behaviour(draft);
    memcpy(draft->layout.mask, draft->mask.words, sizeof draft->layout.mask);
    memcpy(draft->layout.value, draft->value.words, sizeof draft->layout.value);
    memcpy(draft->layout.initial, draft->initial.words, sizeof draft->layout.initial);
    draft->layout.value[0] &= ~draft->form.opcode;
    draft->layout.initial[0] &= ~draft->form.opcode;
}
