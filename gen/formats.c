#include "formats.h"

enum { FIRST_CELL = 2, OPCODE_PIECES = sizeof((struct layout){0}.opcode) / sizeof(struct piece) };

unsigned field_width(const struct field *field)
{
    unsigned width = 0;
    for (size_t i = 0; i < field->piece_count; i++)
        width += field->pieces[i].width;
    return width;
}

unsigned field_bit(const struct field *field, unsigned index)
{
    const struct piece *piece = field->pieces;
    for (; index >= piece->width; piece++)
        index -= piece->width;
    return piece->low + index;
}

void put_field(struct bits *bits, const struct field *field)
{
    for (const struct piece *piece = field->pieces; piece < field->pieces + field->piece_count; piece++)
        for (unsigned bit = piece->low; bit < piece->low + piece->width; bit++)
            put_bit(bits, bit, true);
}

bool find_gap(const struct bits *bits, unsigned from, unsigned end, struct piece *gap)
{
    while (from < end && bit_is_set(bits, from))
        from++;
    *gap = (struct piece){(uint8_t)from, 0};
    while (from + gap->width < end && !bit_is_set(bits, from + gap->width))
        gap->width++;
    return gap->width;
}

size_t count_alike(const struct formats *formats, const struct field *field)
{
    size_t count = 0;
    FOR_EACH (formats->all, format)
        for (size_t generation = 0; generation < MAX_GENERATIONS; generation++)
            FOR_EACH (format->fields[generation], other)
                count += other->line != field->line && same(other->name, field->name) &&
                         field_width(other) == field_width(field);
    return count;
}

const struct format *find_format(const struct formats *formats, struct slice name)
{
    FOR_EACH (formats->all, format)
        if (slice_is(name, format->name))
            return format;
    return NULL;
}

static enum field_role role_of(const struct line *row)
{
    static const char roles[][8] = FIELD_ROLE_TEXTS;
    if (strchr(row->words[0], '.'))
        return ROLE_COMPANION;
    for (size_t role = ROLE_OPCODE; role < COUNT_OF(roles); role++)
        if (same(row->words[1], roles[role]))
            return (enum field_role)role;
    return ROLE_VALUE;
}

// cell = ('each' | 'none' | range (',' range)*) ['*' SCALE] ['=' VALUE]      range = HIGH [':' LOW]
static void read_cell(struct reader *reader, struct field *field, const char *cell)
{
    struct slice value = slice_of(cell);
    struct slice scale = take_until(&value, "=");
    struct slice ranges = take_until(&scale, "*");
    field->value = value.data ? (uint64_t)expect_number(reader, field->line, value) : 0;
    const uint64_t factor = scale.data ? (uint64_t)expect_at_most(reader, field->line, scale, UINT8_MAX) : 1;
    if (__builtin_popcountll(factor) == 1)
        field->shift = (uint8_t)__builtin_ctzll(factor);
    else
        report(reader, field->line, "the scale in '%s' is not a power of two", cell);
    if (!value.data && field->role >= ROLE_FIXED && field->role <= ROLE_FILLER)
        report(reader, field->line, "a %s field needs a value, as in '%s=0'", field->holds, cell);
    if (slice_is(ranges, "each") || slice_is(ranges, "none"))
        return;
    while (ranges.data) {
        struct slice range = take_until(&ranges, ",");
        const int64_t high = expect_number(reader, field->line, take_until(&range, ":"));
        const int64_t low = range.data ? expect_number(reader, field->line, range) : high;
        if (low < 0 || low > high || high >= NO_BIT || field->piece_count == COUNT_OF(field->pieces)) {
            report(reader, field->line, "'%s' is not a list of HIGH:LOW ranges within %d bits", cell, NO_BIT);
            return;
        }
        memmove(field->pieces + 1, field->pieces, field->piece_count++ * sizeof *field->pieces);
        field->pieces[0] = (struct piece){(uint8_t)low, (uint8_t)(high - low + 1)};
    }
    if (field_width(field) < 64 && field->value >> field_width(field))
        report(reader, field->line, "the value in '%s' does not fit its bits", cell);
}

static bool is_one_bit(const struct field *field)
{
    return field->role == ROLE_COMPANION
               ? !strstr(field->name, ".more") && !strstr(field->name, "_sel")
               : field->role == ROLE_VALUE && slice_starts_with(slice_of(field->holds), "flag");
}

// The instruction layer reads a piece from one word, and a field's value into 32 bits.
static void check_shape(struct reader *reader, const struct field *field)
{
    if (field->role == ROLE_UNUSED || field->is_tail)
        return;
    for (const struct piece *piece = field->pieces; piece < field->pieces + field->piece_count; piece++)
        if (piece->low % 32 + piece->width > 32)
            report(reader, field->line, "bits %d:%d of %s cross a 32-bit word; write them as two ranges",
                   piece->low + piece->width - 1, piece->low, field->name);
    if (field_width(field) > 32)
        report(reader, field->line, "a field has at most 32 bits");
    if (is_one_bit(field) && field_width(field) != 1)
        report(reader, field->line, "%s must be one bit", field->name);
    if (field->role == ROLE_OPCODE && field->piece_count > OPCODE_PIECES)
        report(reader, field->line, "an opcode has at most %d ranges", OPCODE_PIECES);
    if (field->role == ROLE_VALUE && field->value > UINT16_MAX)
        report(reader, field->line, "a modifier's initial value has at most 16 bits");
}

// A generation with no column, no cell or a "." has its parent's cell. NULL if the field is absent.
static const char *cell_for(const struct catalog *catalog, const struct line *header, const struct line *row,
                            int generation)
{
    for (; generation >= 0; generation = catalog->parents[generation])
        for (size_t i = FIRST_CELL; i < row->count; i++)
            if (same(header->words[i], catalog->generations->members.items[generation]) && !same(row->words[i], "."))
                return same(row->words[i], "-") ? NULL : row->words[i];
    return NULL;
}

// A format that has a tag or an opcode is a whole instruction; any other accounts only for its last word.
static void check_coverage(struct catalog *catalog, struct format *format, int generation)
{
    struct bits covered = {0};
    unsigned end = 0;
    bool is_whole = false;
    FOR_EACH (format->fields[generation], field) {
        is_whole |= field->role == ROLE_OPCODE || same(field->name, "tag");
        for (unsigned i = 0; i < field_width(field) && !field->is_tail; i++) {
            put_bit(&covered, field_bit(field, i), true);
            end = field_bit(field, i) >= end ? (field_bit(field, i) | 31) + 1 : end;
        }
    }
    if (!end || format->line->count > 2)
        return;
    struct piece gap;
    if (find_gap(&covered, is_whole ? 0 : end - 32, end, &gap))
        report(catalog->reader, format->line, "bits %d:%d of format %s are in no field on %s", gap.low + gap.width - 1,
               gap.low, format->name, catalog->generations->members.items[generation]);
}

// Other fields may be alternatives for the same bits, but a field that strays into unused bits is a mistake.
static void check_unused_bits(struct catalog *catalog, const struct format *format, int generation)
{
    FOR_EACH (format->fields[generation], unused) {
        struct bits bits = {0};
        if (unused->role == ROLE_UNUSED)
            put_field(&bits, unused);
        FOR_EACH (format->fields[generation], field)
            for (unsigned i = 0; field != unused && i < field_width(field); i++)
                if (bit_is_set(&bits, field_bit(field, i)))
                    report(catalog->reader, field->line, "bit %u of %s is declared unused (%s:%u) on %s",
                           field_bit(field, i), field->name, unused->line->file, unused->line->number,
                           catalog->generations->members.items[generation]);
    }
}

// NAME HOLDS cell...
static void read_field(struct catalog *catalog, struct formats *formats, struct format *format,
                       const struct line *header, const struct line *row)
{
    if (!expect_words(catalog->reader, row, FIRST_CELL + 1, header->count, "FIELD HOLDS CELL..., a cell for a column"))
        return;
    const enum field_role role = role_of(row);
    if (role == ROLE_VALUE && find_member(formats->field_names, slice_of(row->words[0])) < 0)
        add_member(catalog, row, formats->field_names, row->words[0]);
    check_room(catalog, row, formats->field_names, UINT8_MAX + 1);
    *VECTOR_PUSH(catalog->reader->memory, format->rows) =
        (struct field){.line = row, .name = row->words[0], .role = role};
    for (int generation = 0; generation < (int)catalog->generations->members.count; generation++) {
        const char *cell = cell_for(catalog, header, row, generation);
        if (!cell)
            continue;
        FOR_EACH (format->fields[generation], other)
            if (same(other->name, row->words[0]))
                report(catalog->reader, row, "format %s has two fields named %s on %s", format->name, other->name,
                       catalog->generations->members.items[generation]);
        struct field *field = VECTOR_PUSH(catalog->reader->memory, format->fields[generation]);
        *field = (struct field){.line = row, .name = row->words[0], .holds = row->words[1], .role = role};
        field->is_tail = same(field->holds, "tail");
        read_cell(catalog->reader, field, cell);
        check_shape(catalog->reader, field);
    }
}

// format NAME [amends]
//   field holds GENERATION...
static void read_format(struct catalog *catalog, struct formats *formats, const struct declaration *declaration)
{
    struct reader *reader = catalog->reader;
    const struct line *header = declaration->rows.items;
    const bool amends = declaration->head.count > 2 && same(declaration->head.words[2], "amends");
    if (!expect_words(reader, &declaration->head, 2, amends ? 3 : 2, "format NAME [amends]"))
        return;
    if (!header || header->count <= FIRST_CELL || !same(header->words[0], "field") ||
        !same(header->words[1], "holds")) {
        report(reader, header ? header : &declaration->head, "a format's first row is 'field holds GENERATION...'");
        return;
    }
    const size_t mistakes = reader->findings.count;
    if (find_format(formats, slice_of(declaration->head.words[1])))
        report(reader, &declaration->head, "format '%s' is declared twice", declaration->head.words[1]);
    struct format *format = VECTOR_PUSH(reader->memory, formats->all);
    *format = (struct format){.line = &declaration->head, .header = header, .name = declaration->head.words[1]};
    for (size_t i = FIRST_CELL; i < header->count; i++) {
        expect_member(catalog, header, catalog->generations, slice_of(header->words[i]));
        for (size_t earlier = FIRST_CELL; earlier < i; earlier++)
            if (same(header->words[earlier], header->words[i]))
                report(reader, header, "there are two columns for %s", header->words[i]);
    }
    const bool has_columns = reader->findings.count == mistakes;
    for (size_t i = 1; has_columns && i < declaration->rows.count; i++)
        read_field(catalog, formats, format, header, &declaration->rows.items[i]);
    for (int generation = 0; generation < MAX_GENERATIONS && reader->findings.count == mistakes; generation++)
        check_coverage(catalog, format, generation);
    for (int generation = 0; generation < MAX_GENERATIONS && reader->findings.count == mistakes; generation++)
        check_unused_bits(catalog, format, generation);
}

// companion = OPERAND '.' (PART | MODIFIER)
static void check_companion(struct catalog *catalog, const struct formats *formats, const struct field *field)
{
    static const char parts[][8] = {"neg", "abs", "sext", "half", "acc", "scalar", "given", "parity", "more"};
    struct suggestion part = {.typed = slice_of(field->name)};
    expect_member(catalog, field->line, formats->field_names, take_until(&part.typed, "."));
    if (find_member(formats->field_names, part.typed) >= 0)
        return;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (slice_is(part.typed, parts[i]))
            return;
        suggestion_offer(&part, slice_of(parts[i]));
    }
    offer_members(formats->field_names, &part);
    report_unknown(catalog->reader, field->line, "part of an operand", &part);
}

void read_formats(struct catalog *catalog, struct formats *formats)
{
    *formats = (struct formats){.field_names = add_enumeration(catalog, "field")};
    add_member(catalog, NULL, formats->field_names, "no_field");
    FOR_DECLARATIONS (catalog->reader, "format", declaration)
        read_format(catalog, formats, declaration);
    if (!end_stage(catalog->reader))
        return;
    FOR_EACH (formats->all, format)
        FOR_EACH (format->rows, field)
            if (field->role == ROLE_COMPANION)
                check_companion(catalog, formats, field);
}
