// Turns a form's operand and modifier items into slots.
#include "draft.h"

#include <stdio.h>

enum { MOST_REGISTERS = 32 };

// What qualifiers say that only the generator needs.
enum hint {
    HINT_PLAIN = 1 << 0,  // No neg() or abs(), whatever the type.
    HINT_SIGNS = 1 << 1,  // Takes them, whatever the type.
    HINT_WHOLE = 1 << 2,  // Names a whole VGPR, whatever the type.
    HINT_HALVES = 1 << 3, // Names a half, whatever the type.
    HINT_FIRST = 1 << 4,  // A modifier that goes before the others.
    HINT_LAST = 1 << 5,
    HINT_CLASSES = 1 << 6, // `accepts` has been set.
    HINT_SPREAD = 1 << 7,  // Half as many registers in wave64.
    HINT_DROPPED = 1 << 8, // LLVM takes the modifier and encodes nothing, so here it has no bits.
};

struct sketch {
    struct draft *draft;
    const struct item *item;
    const struct field *field; // NULL for an operand that has none.
    struct slot slot;
    unsigned hints;
    unsigned narrowed; // Only this many low bits of the field are used, or elements of a list printed.
};

static const struct {
    char name[10];
    uint32_t set, clear;
    unsigned hint;
} qualifiers[] = {
    {"in", SLOT_READ, SLOT_WRITTEN, 0},
    {"out", SLOT_WRITTEN, SLOT_READ, 0},
    {"inout", SLOT_READ | SLOT_WRITTEN, 0, 0},
    {"optional", SLOT_OPTIONAL, 0, 0},
    {"unwritten", SLOT_UNWRITTEN, 0, 0},
    {"shown", SLOT_SHOWN, 0, 0},
    {"required", SLOT_REQUIRED | SLOT_SHOWN, 0, 0},
    {"quiet", SLOT_QUIET, 0, 0},
    {"loose", SLOT_LOOSE, 0, 0},
    {"cuts", SLOT_CUTS, 0, 0},
    {"either", SLOT_EITHER, 0, 0},
    {"positive", SLOT_POSITIVE, 0, 0},
    {"dropped", SLOT_CUTS, 0, HINT_DROPPED},
    {"step", SLOT_STEP, 0, 0},
    {"folds", SLOT_FOLDS, 0, 0},
    {"even", SLOT_EVEN, 0, 0},
    {"unaligned", SLOT_UNALIGNED, 0, 0},
    {"plain", 0, 0, HINT_PLAIN},
    {"signs", 0, 0, HINT_SIGNS},
    {"whole", 0, 0, HINT_WHOLE},
    {"halves", 0, 0, HINT_HALVES},
    {"spread", 0, 0, HINT_SPREAD},
    {"first", 0, 0, HINT_FIRST},
    {"last", 0, 0, HINT_LAST},
};

static uint32_t classes(const struct sketch *sketch, const char *names)
{
    return find_classes(sketch->draft->description, slice_of(names));
}

static bool has_notation(const struct sketch *sketch, const char *name)
{
    return sketch->slot.notation == find_member(sketch->draft->description->notations, slice_of(name));
}

static bool apply_flag(struct sketch *sketch, struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        if (*name.data == *qualifiers[i].name && slice_is(name, qualifiers[i].name)) {
            sketch->slot.flags = (sketch->slot.flags & ~qualifiers[i].clear) | qualifiers[i].set;
            sketch->hints |= qualifiers[i].hint;
            return true;
        }
    }
    return false;
}

static void report_unknown_qualifier(const struct description *description, const struct line *line, struct slice name)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        suggestion_offer(&suggestion, slice_of(qualifiers[i].name));
    offer_members(description->notations, &suggestion);
    offer_classes(description, &suggestion);
    report_unknown(description->catalog->reader, line, "qualifier", &suggestion);
}

// A count is of the field's bits, or of a list's elements.
static void narrow(struct sketch *sketch, const struct line *line, int64_t count)
{
    const unsigned width = sketch->field && sketch->field->piece_count == 1 ? field_width(sketch->field) : 0;
    if (count > 0 && count <= (sketch->item->elements ? MAX_PIECES : width))
        sketch->narrowed = (unsigned)count;
    else
        report(sketch->draft->description->catalog->reader, line, "%s has no %lld bits to use", sketch->item->name,
               (long long)count);
}

static void heed(struct sketch *sketch, const struct line *line, struct slice text)
{
    int64_t count;
    if (to_number(text, &count) && count > 0 && sketch->field && count < field_width(sketch->field))
        sketch->slot.heeded = (uint8_t)count;
    else
        report(sketch->draft->description->catalog->reader, line, "heeds_ needs a count of bits below the width of %s",
               sketch->item->name);
}

// qualifier = FLAG | NOTATION | classes | 'by_' FIELD | 'decodes_' classes | 'heeds_' BIT-COUNT | BIT-COUNT
static void qualify(struct sketch *sketch, const struct line *line, const char *text)
{
    struct description *description = sketch->draft->description;
    for (struct slice rest = text ? slice_of(text) : (struct slice){0}; rest.data;) {
        struct slice name = take_until(&rest, "/");
        if (apply_flag(sketch, name))
            continue;
        const int notation = find_member(description->notations, name);
        const uint32_t named_classes = find_classes(description, name);
        int64_t bit_count;
        if (notation >= 0) {
            sketch->slot.notation = (uint8_t)notation;
        } else if (named_classes) {
            sketch->slot.accepts = named_classes & (sketch->hints & HINT_CLASSES ? sketch->slot.accepts : UINT32_MAX);
            sketch->hints |= HINT_CLASSES;
        } else if (slice_starts_with(name, "by_")) {
            take_until(&name, "by_");
            sketch->slot.sized_by =
                (uint8_t)expect_member(description->catalog, line, description->formats.field_names, name);
        } else if (slice_starts_with(name, "decodes_")) {
            take_until(&name, "decodes_");
            sketch->slot.decodes = expect_classes(description, line, name);
        } else if (slice_starts_with(name, "heeds_")) {
            take_until(&name, "heeds_");
            heed(sketch, line, name);
        } else if (to_number(name, &bit_count)) {
            narrow(sketch, line, bit_count);
        } else if (memchr(name.data, '|', name.size)) {
            expect_classes(description, line, name);
        } else {
            report_unknown_qualifier(description, line, name);
        }
    }
}

static const struct field *find_companion(const struct draft *draft, struct slice operand, const char *name)
{
    char full[64];
    (void)snprintf(full, sizeof full, "%.*s.%s", SLICE_ARGS(operand), name);
    return find_field(draft, full);
}

// type = NOTATION | TYPE ['*' REGISTERS] ('+' FLAG-FIELD)*
static void apply_type(struct sketch *sketch, const char *text)
{
    struct description *description = sketch->draft->description;
    if (find_member(description->notations, slice_of(text)) >= 0) {
        qualify(sketch, sketch->item->line, text);
        return;
    }
    struct slice growth = slice_of(text);
    struct slice count = take_until(&growth, "+");
    const int type =
        expect_member(description->catalog, sketch->item->line, description->types, take_until(&count, "*"));
    if (type < 0)
        return;
    sketch->slot.type = (uint8_t)type;
    sketch->slot.count =
        (uint8_t)(count.data ? expect_at_most(description->catalog->reader, sketch->item->line, count, MOST_REGISTERS)
                             : description->type_rows.items[type].registers);
    if (!count.data && !sketch->slot.count) {
        sketch->slot.flags |= SLOT_WAVE_SIZED;
        sketch->slot.count = 1;
        sketch->slot.wave64_count = 2;
    }
    for (size_t i = 0; growth.data && i < MAX_PIECES; i++) {
        const struct enumeration *names = description->formats.field_names;
        const int name = expect_member(description->catalog, sketch->item->line, names, take_until(&growth, "+"));
        const struct field *flag = name < 0 ? NULL : find_field(sketch->draft, names->members.items[name]);
        if (flag && !is_removed(sketch->draft, flag->name)) {
            sketch->slot.grows[i] = flag->pieces[0].low;
            sketch->slot.flags |= SLOT_GROWS;
        }
    }
    if (growth.data)
        report(description->catalog->reader, sketch->item->line, "a type grows by at most %d flags", MAX_PIECES);
}

static struct sketch start_sketch(struct draft *draft, const struct item *item)
{
    struct sketch sketch = {.draft = draft, .item = item, .field = find_field(draft, item->name)};
    struct slot *slot = &sketch.slot;
    // Slots are compared as bytes, so their padding must be 0 too.
    memset(slot, 0, sizeof *slot);
    slot->flags = SLOT_READ;
    slot->count = 1;
    slot->neg = slot->abs = slot->sext = slot->half = slot->acc = slot->scalar = slot->given = slot->parity = NO_BIT;
    memset(slot->grows, NO_BIT, sizeof slot->grows);
    const int field = find_member(draft->description->formats.field_names, slice_of(item->name));
    slot->field = (uint8_t)(field < 0 ? 0 : field);
    if (sketch.field && sketch.field->role == ROLE_VALUE)
        qualify(&sketch, sketch.field->line, sketch.field->holds);
    if (item->type)
        apply_type(&sketch, item->type);
    qualify(&sketch, item->line, item->qualifiers);
    FOR_ITEMS (draft, ITEM_QUALIFIERS, more)
        if (same(more->name, item->name))
            qualify(&sketch, more->line, more->qualifiers);
    return sketch;
}

static void take_pieces(struct sketch *sketch, const struct field *field, size_t first)
{
    for (size_t i = 0; i < field->piece_count && first + i < MAX_PIECES; i++) {
        struct piece piece = field->pieces[i];
        piece.width = (uint8_t)(sketch->narrowed && field == sketch->field ? sketch->narrowed : piece.width);
        sketch->slot.pieces[first + i] = piece;
        for (unsigned bit = piece.low; bit < piece.low + piece.width && !field->is_tail; bit++) {
            // A step modifier turns one fixed code into the next, so its bits are not fixed after all.
            if (sketch->slot.flags & SLOT_STEP) {
                sketch->draft->owners[bit] = NULL;
                put_bit(&sketch->draft->mask, bit, false);
                put_bit(&sketch->draft->value, bit, false);
            }
            claim_bit(sketch->draft, field, bit);
        }
    }
    if (first + field->piece_count > MAX_PIECES)
        report(sketch->draft->description->catalog->reader, field->line, "a field has at most %d ranges", MAX_PIECES);
}

static uint8_t companion_bit(const struct sketch *sketch, const char *name)
{
    const struct field *field = find_companion(sketch->draft, slice_of(sketch->item->name), name);
    return field && field->piece_count ? field->pieces[0].low : NO_BIT;
}

static uint8_t claim_companion(struct sketch *sketch, const char *name)
{
    const uint8_t bit = companion_bit(sketch, name);
    if (bit != NO_BIT)
        claim_bit(sketch->draft, find_companion(sketch->draft, slice_of(sketch->item->name), name), bit);
    return bit;
}

static void take_marks(struct sketch *sketch, const struct value_type_row *type)
{
    struct slot *slot = &sketch->slot;
    const bool is_float = type->signs || sketch->hints & HINT_SIGNS;
    if (is_float && !(sketch->hints & HINT_PLAIN)) {
        slot->neg = claim_companion(sketch, "neg");
        // The carry-out of a long form takes the place of the abs bits.
        const uint8_t abs = companion_bit(sketch, "abs");
        const struct field *owner = abs == NO_BIT ? NULL : sketch->draft->owners[abs];
        slot->abs = owner && owner->role == ROLE_VALUE ? NO_BIT : claim_companion(sketch, "abs");
    } else {
        slot->flags &= ~(uint32_t)SLOT_FOLDS;
        FOR_ITEMS (sketch->draft, ITEM_EXTENDS_INTEGERS, item)
            slot->sext = is_removed(sketch->draft, item->name) ? NO_BIT : claim_companion(sketch, "sext");
    }
    slot->marks = (uint8_t)((slot->neg != NO_BIT ? MARK_NEG : 0) | (slot->abs != NO_BIT ? MARK_ABS : 0) |
                            (slot->sext != NO_BIT ? MARK_SEXT : 0));
}

static void take_half(struct sketch *sketch, const struct value_type_row *type)
{
    struct slot *slot = &sketch->slot;
    const uint8_t bit = companion_bit(sketch, "half");
    const bool names_half =
        (type->halves && slot->count == 1 && !(sketch->hints & HINT_WHOLE)) || sketch->hints & HINT_HALVES;
    if (!names_half || bit == NO_BIT || !sketch->draft->has_true16_mode || !(slot->accepts & classes(sketch, "vgpr")))
        return;
    const bool in_index = bit == slot->pieces[0].low + 7;
    sketch->draft->has_halves = true;
    slot->accepts &= ~classes(sketch, "vgpr|half");
    if (!sketch->draft->true16) {
        slot->accepts |= classes(sketch, in_index ? "low_vgpr" : "vgpr");
        return;
    }
    slot->accepts |= classes(sketch, in_index ? "low_half" : "half");
    slot->flags |= in_index ? SLOT_HALF_IN_INDEX : 0;
    slot->half = bit;
}

static void report_empty_operand(const struct sketch *sketch)
{
    struct suspects suspects = {0};
    FOR_ITEMS (sketch->draft, ITEM_QUALIFIERS, item)
        if (same(item->name, sketch->item->name))
            add_suspect(&suspects, item->line);
    add_suspect(&suspects, sketch->item->line);
    add_suspect(&suspects, sketch->field->line);
    report_among(sketch->draft->description->catalog->reader, &suspects, "no class is left for %s in form %s",
                 sketch->item->name, sketch->draft->form_row->name);
}

static void settle_register(struct sketch *sketch)
{
    struct slot *slot = &sketch->slot;
    const struct value_type_row *type = &sketch->draft->description->type_rows.items[slot->type];
    FOR_ITEMS (sketch->draft, ITEM_NO, item)
        slot->accepts &= ~classes(sketch, item->name);
    const bool is_vector = slot->accepts & classes(sketch, "vgpr|agpr");
    slot->shift = sketch->field->shift;
    slot->scalar = claim_companion(sketch, "scalar");
    slot->base = is_vector && field_width(sketch->field) < 9 ? VGPR_CODE : 0;
    slot->parity = companion_bit(sketch, "parity");
    if (slot->accepts & classes(sketch, "vgpr")) {
        slot->acc = slot->accepts & classes(sketch, "agpr") ? companion_bit(sketch, "acc") : NO_BIT;
        if (slot->acc == NO_BIT)
            slot->accepts &= ~classes(sketch, "agpr");
    }
    take_marks(sketch, type);
    take_half(sketch, type);
    if (!(slot->accepts & classes(sketch, "literal")))
        slot->accepts &= ~classes(sketch, "literal64|symbol");
    if (slot->count < 2)
        slot->accepts &= ~classes(sketch, "literal64");
    if (slot->scalar != NO_BIT || slot->given != NO_BIT || slot->parity != NO_BIT || slot->flags & SLOT_HALF_IN_INDEX)
        slot->flags |= SLOT_INDIRECT;
    if (!type->symbols || slot->marks)
        slot->accepts &= ~classes(sketch, "symbol");
    // The status registers stand for a pair only in a source that takes the apertures too.
    if (slot->count > 1 && !(slot->accepts & classes(sketch, "aperture")))
        slot->accepts &= ~classes(sketch, "status");
    slot->decodes |= slot->accepts;
    if (!slot->accepts)
        report_empty_operand(sketch);
}

static void add_operand(struct draft *draft, const struct item *item)
{
    struct sketch sketch = start_sketch(draft, item);
    struct layout *layout = &draft->layout;
    if (layout->operand_count == MAX_OPERANDS) {
        report(draft->description->catalog->reader, item->line, "a form has room for %d operands", MAX_OPERANDS);
        return;
    }
    if (!has_notation(&sketch, "vcc") && !has_notation(&sketch, "off") && !has_notation(&sketch, "literal")) {
        if (!sketch.field || sketch.field->role != ROLE_VALUE) {
            report_missing_field(draft, item);
            return;
        }
        take_pieces(&sketch, sketch.field, 0);
        sketch.slot.given = claim_companion(&sketch, "given");
        const struct field *more = find_companion(draft, slice_of(item->name), "more");
        if (more)
            take_pieces(&sketch, more, 1);
        if (has_notation(&sketch, "register"))
            settle_register(&sketch);
    }
    if (sketch.hints & HINT_SPREAD) {
        sketch.slot.flags |= SLOT_WAVE_SIZED;
        sketch.slot.wave64_count = (uint8_t)((sketch.slot.count + 1) / 2);
    }
    if (sketch.slot.flags & (SLOT_WAVE_SIZED | SLOT_GROWS) || sketch.slot.sized_by)
        sketch.slot.flags |= SLOT_VARIES;
    if (!(sketch.slot.flags & SLOT_UNWRITTEN))
        layout->most_written++;
    if (!(sketch.slot.flags & (SLOT_UNWRITTEN | SLOT_OPTIONAL)))
        layout->least_written++;
    memcpy(&draft->slots[layout->operand_count++], &sketch.slot, sizeof sketch.slot);
}

// An element is an operand's name, "0" for one that must be 0, or "_" for one that means nothing.
static void add_element(struct sketch *sketch, struct slice name, bool must_exist)
{
    struct slot *slot = &sketch->slot;
    const struct field *field = find_companion(sketch->draft, name, sketch->item->name);
    const bool is_blank = slice_is(name, "0") || slice_is(name, "_");
    if (!field && !is_blank && must_exist)
        report(sketch->draft->description->catalog->reader, sketch->item->line, "%.*s has no bit of %s",
               SLICE_ARGS(name), sketch->item->name);
    if (must_exist && slot->count == MAX_PIECES)
        report(sketch->draft->description->catalog->reader, sketch->item->line, "a list has at most %d elements",
               MAX_PIECES);
    if ((!field && !is_blank) || slot->count == MAX_PIECES)
        return;
    if (field)
        take_pieces(sketch, field, slot->count);
    else
        slot->pieces[slot->count] = (struct piece){NO_BIT, 1};
    slot->refused |= (uint8_t)(slice_is(name, "0") << slot->count);
    slot->count++;
}

// By default a list has an element for each source, and then for the destination.
static void take_elements(struct sketch *sketch)
{
    const struct draft *draft = sketch->draft;
    struct slot *slot = &sketch->slot;
    slot->count = 0;
    if (sketch->item->elements) {
        for (struct slice rest = slice_of(sketch->item->elements); rest.data;)
            add_element(sketch, take_until(&rest, ","), true);
        if (sketch->narrowed)
            slot->count = (uint8_t)sketch->narrowed;
    } else if (sketch->field->piece_count) {
        for (; slot->count < field_width(sketch->field) && slot->count < MAX_PIECES; slot->count++) {
            slot->pieces[slot->count] = (struct piece){(uint8_t)field_bit(sketch->field, slot->count), 1};
            claim_bit(sketch->draft, sketch->field, slot->pieces[slot->count].low);
        }
    } else {
        const size_t count = draft->layout.operand_count;
        const bool starts_with_result = draft->slots[0].flags & SLOT_WRITTEN;
        for (size_t i = 0; i < count; i++) {
            const size_t field = draft->slots[(i + starts_with_result) % count].field;
            add_element(sketch, slice_of(draft->description->formats.field_names->members.items[field]), false);
        }
        // Except with DPP, LLVM prints an element for the destination even where that is a scalar.
        if (starts_with_result && draft->form_row->suffix == SUFFIX_E64 && slot->count < count &&
            find_companion(draft, SLICE("vdst"), sketch->item->name))
            add_element(sketch, SLICE("_"), false);
    }
}

static void add_modifier(struct sketch *sketch)
{
    struct draft *draft = sketch->draft;
    struct slot *slot = &sketch->slot;
    if (draft->layout.modifier_count == MAX_MODIFIERS) {
        report(draft->description->catalog->reader, sketch->item->line, "a form has room for %d modifiers",
               MAX_MODIFIERS);
        return;
    }
    if (has_notation(sketch, "bits") || sketch->item->elements)
        take_elements(sketch);
    else if (!(sketch->hints & HINT_DROPPED))
        take_pieces(sketch, sketch->field, 0);
    unsigned index = 0;
    for (const struct piece *piece = slot->pieces; piece < slot->pieces + MAX_PIECES; piece++) {
        for (unsigned bit = piece->low; bit < piece->low + piece->width && bit < NO_BIT; bit++) {
            const bool on = sketch->field->value >> (index + bit - piece->low) & 1;
            put_bit(&draft->initial, bit, on);
            slot->initial |= (uint16_t)(on << (index + bit - piece->low));
        }
        index += piece->width;
    }
    draft->layout.has_required |= (slot->flags & SLOT_REQUIRED) != 0;
    draft->layout.has_step |= (slot->flags & SLOT_STEP) != 0;
    memcpy(&draft->slots[draft->layout.operand_count + draft->layout.modifier_count++], slot, sizeof *slot);
}

// Of the items with one name, the last says what the slot is.
static const struct item *last_item(const struct draft *draft, enum item_kind kind, const char *name)
{
    const struct item *last = NULL;
    FOR_ITEMS (draft, kind, item)
        if (*item->name == *name && same(item->name, name))
            last = item;
    return last && !is_removed(draft, name) ? last : NULL;
}

static bool is_first_of_its_name(const struct draft *draft, const struct item *wanted)
{
    FOR_ITEMS (draft, wanted->kind, item)
        if (same(item->name, wanted->name))
            return item == wanted;
    return false;
}

// In the true 16-bit syntax a half that is chosen outside the register number shows in op_sel too.
static bool shows_halves_in_op_sel(const struct draft *draft)
{
    for (const struct slot *slot = draft->slots; slot < draft->slots + draft->layout.operand_count; slot++)
        if (slot->half != NO_BIT && !(slot->flags & SLOT_HALF_IN_INDEX))
            return !is_removed(draft, "op_sel");
    return false;
}

// Modifiers are written in the order of their fields. One whose field the form lacks is left out.
static void add_modifiers(struct draft *draft)
{
    const struct item op_sel = {.line = draft->form_row->line, .kind = ITEM_MODIFIER, .name = "op_sel"};
    struct sketch sketches[MAX_MODIFIERS + 1];
    size_t count = 0;
    for (const struct field *field = draft->fields; field < draft->fields + draft->field_count; field++) {
        const struct item *item = field->role == ROLE_VALUE ? last_item(draft, ITEM_MODIFIER, field->name) : NULL;
        if (!item && same(field->name, op_sel.name) && shows_halves_in_op_sel(draft))
            item = &op_sel;
        if (item && find_field(draft, field->name) == field && count < COUNT_OF(sketches))
            sketches[count++] = start_sketch(draft, item);
        // A modifier that is qualified "halves" is there only with them.
        if (count && sketches[count - 1].hints & HINT_HALVES && !shows_halves_in_op_sel(draft))
            count--;
    }
    static const unsigned places[] = {HINT_FIRST, 0, HINT_LAST};
    for (size_t place = 0; place < COUNT_OF(places); place++)
        for (size_t i = 0; i < count; i++)
            if ((sketches[i].hints & (HINT_FIRST | HINT_LAST)) == places[place])
                add_modifier(&sketches[i]);
}

void build_slots(struct draft *draft)
{
    FOR_ITEMS (draft, ITEM_OPERAND, item) {
        const struct item *last = last_item(draft, ITEM_OPERAND, item->name);
        if (last && is_first_of_its_name(draft, item))
            add_operand(draft, last);
    }
    add_modifiers(draft);
}
