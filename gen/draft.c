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

static bool is_named(const struct draft *draft, const struct field *field)
{
    for (size_t i = 0; i < draft->item_count; i++)
        if (draft->items[i]->name && same(draft->items[i]->name, field->name))
            return true;
    return false;
}

static bool lies_within(const struct field *inner, const struct field *outer)
{
    struct bits bits = {0};
    put_field(&bits, outer);
    for (unsigned i = 0; i < field_width(inner); i++)
        if (!bit_is_set(&bits, field_bit(inner, i)))
            return false;
    return true;
}

// Of two fields that overlap, the one whose width is rare for its name is the likelier mistake, and else the wider.
static void report_overlap(struct draft *draft, const struct field *a, const struct field *b, unsigned bit)
{
    const struct formats *formats = &draft->description->formats;
    const bool is_a_usual = count_alike(formats, a) || field_width(a) == 1;
    const bool is_b_usual = count_alike(formats, b) || field_width(b) == 1;
    const bool blames_a = is_a_usual == is_b_usual ? field_width(a) > field_width(b) : is_b_usual;
    const struct field *blamed = blames_a ? a : b;
    const struct field *other = blames_a ? b : a;

    // Fields that are meant as alternatives overlap only because some item asks for both.
    struct suspects suspects = {0};
    const bool are_alternatives = is_a_usual && is_b_usual && (lies_within(a, b) || lies_within(b, a));
    for (size_t i = draft->item_count; are_alternatives && i-- > 0;) {
        const struct item *item = draft->items[i];
        if (item->origin == item->line && item->name && (same(item->name, a->name) || same(item->name, b->name)))
            add_suspect(&suspects, item->line);
    }
    add_suspect(&suspects, blamed->line);
    add_suspect(&suspects, other->line);
    report_among(reader_of(draft), &suspects, "fields %s and %s (%s:%u) overlap at bit %u on %s", blamed->name,
                 other->name, other->line->file, other->line->number, bit, generation_of(draft));
}

void claim_bit(struct draft *draft, const struct field *field, unsigned bit)
{
    const struct field *owner = draft->owners[bit];
    if (owner && owner != field && !draft->has_overlap) {
        draft->has_overlap = true;
        report_overlap(draft, owner, field, bit);
    }
    draft->owners[bit] = field;
}

void report_missing_field(struct draft *draft, const struct item *item)
{
    struct reader *reader = reader_of(draft);
    struct suggestion name = {.typed = slice_of(item->name)};
    struct suggestion mistyped = name;
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++) {
        suggestion_offer(&name, slice_of(field->name));
        offer_if_mistyped(reader, &mistyped, field->name);
    }
    const bool is_known =
        same(item->name, "op") || find_member(draft->description->formats.field_names, name.typed) >= 0;
    if (!is_known || mistyped.best.size) {
        report_unknown(reader, item->line, "field", mistyped.best.size ? &mistyped : &name);
        return;
    }
    struct suspects suspects = {.lines = {item->line}, .count = 1};
    add_suspect(&suspects, draft->format->line);
    add_suspect(&suspects, draft->form_row->line);
    report_among(reader, &suspects, "format %s has no field for %s on %s", draft->format->name, item->name,
                 generation_of(draft));
}

static void check_fit(struct draft *draft, const struct suspects *suspects, const struct field *field, uint64_t value)
{
    if (value >> field_width(field))
        report_among(reader_of(draft), suspects, "0x%llx does not fit the %u bits of %s on %s",
                     (unsigned long long)value, field_width(field), field->name, generation_of(draft));
}

static void fix_field(struct draft *draft, const struct line *line, const struct field *field, uint64_t value,
                      bool is_pin)
{
    const unsigned width = field_width(field);
    add_suspect(&draft->makers, line);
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
    if (!field)
        return;
    const uint64_t value = item->kind == ITEM_PRESET ? field->value : (uint64_t)item->value;
    check_fit(draft, &(struct suspects){.lines = {item->line, field->line}, .count = 2}, field, value);
    fix_field(draft, item->line, field, value, item->kind == ITEM_PIN);
}

static void add_format(struct draft *draft, const struct item *item)
{
    if (!draft->format)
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
            if (end > (field->is_tail ? NO_BIT : 32 * LAYOUT_WORDS)) {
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
    struct suspects suspects = {.lines = {draft->row->line}, .count = 1};
    FOR_ITEMS (draft, ITEM_OPCODE_OFFSET, item) {
        opcode += (uint64_t)item->value;
        add_suspect(&suspects, item->line);
        add_suspect(&draft->makers, item->line);
    }
    const struct field *field = find_field(draft, "op");
    if (!field) {
        if (opcode)
            report_missing_field(draft, &(struct item){.line = draft->row->line, .name = "op"});
        return;
    }
    add_suspect(&suspects, draft->row->group_line);
    add_suspect(&suspects, field->line);
    check_fit(draft, &suspects, field, opcode);
    fix_field(draft, draft->row->line, field, opcode, false);
    memcpy(draft->layout.opcode, field->pieces, sizeof draft->layout.opcode);
    for (unsigned i = 0; i < field_width(field); i++)
        if (field_bit(field, i) < 32)
            draft->form.opcode |= (uint32_t)(opcode >> i & 1) << field_bit(field, i);
}

static void fill_defaults(struct draft *draft)
{
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++)
        for (unsigned i = 0; (field->role == ROLE_DEFAULT || field->role == ROLE_FILLER) && i < field_width(field); i++)
            if (!draft->owners[field_bit(field, i)])
                put_bit(field->role == ROLE_FILLER ? &draft->filler : &draft->initial, field_bit(field, i),
                        field->value >> i & 1);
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
        draft->form.flags |= (unsigned)item->value % (1U << FORM_FLAG_BITS);
}

// A format can leave a word to another one, so only a form can show that all its bits are accounted for.
static bool check_coverage(struct draft *draft)
{
    if (!draft->layout.size) {
        report(reader_of(draft), draft->form_row->line, "form %s has no format on %s", draft->form_row->name,
               generation_of(draft));
        return false;
    }
    struct bits covered = draft->mask;
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++)
        if (field->role == ROLE_UNUSED || find_field(draft, field->name) == field)
            put_field(&covered, field);
    struct piece gap;
    if (find_gap(&covered, 0, 8U * draft->layout.size, &gap)) {
        struct suspects suspects = {.lines = {draft->form_row->line, draft->format->line}, .count = 2};
        report_among(reader_of(draft), &suspects, "bits %d:%d of form %s are in no field on %s",
                     gap.low + gap.width - 1, gap.low, draft->form_row->name, generation_of(draft));
    }
    return true;
}

static void mark_named_fields(const struct draft *draft)
{
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++)
        if (field->role == ROLE_VALUE && !*field->line->is_used)
            *field->line->is_used = is_named(draft, field);
}

void count_draft(const struct draft *draft)
{
    struct reader *reader = reader_of(draft);
    count_dependence(reader, draft->form_row->line);
    for (size_t i = 0; i < draft->item_count; i++) {
        const struct item *item = draft->items[i];
        count_dependence(reader, item->line);
        if (item->kind != ITEM_FORMAT)
            continue;
        count_dependence(reader, item->format->line);
        count_dependence(reader, item->format->header);
        FOR_EACH (item->format->fields[draft->generation], field)
            count_dependence(reader, field->line);
    }
}

void build_draft(struct draft *draft)
{
    add_suspect(&draft->makers, draft->row->line);
    lay_out_fields(draft);
    if (!check_coverage(draft))
        return;
    mark_named_fields(draft);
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
