#include "formats.h"

enum { FIRST_CELL = 2 };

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

const struct format *find_format(const struct formats *formats, struct slice name)
{
    FOR_EACH (formats->all, format)
        if (slice_is(name, format->name))
            return format;
    return NULL;
}

static enum field_role role_of(const struct line *row)
{
    static const char roles[][8] = {[ROLE_OPCODE] = "opcode",
                                    [ROLE_FIXED] = "fixed",
                                    [ROLE_PRESET] = "preset",
                                    [ROLE_DEFAULT] = "default",
                                    [ROLE_UNUSED] = "-"};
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
    field->shift =
        (uint8_t)(scale.data ? __builtin_ctzll((uint64_t)expect_number(reader, field->line, scale) | 256) : 0);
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

// A format that has a tag is a whole instruction; any other accounts only for the words that it fills past the first.
static void check_coverage(struct catalog *catalog, struct format *format, int generation)
{
    struct bits covered = {0};
    unsigned end = 0;
    bool has_tag = false;
    FOR_EACH (format->fields[generation], field) {
        has_tag |= same(field->name, "tag");
        for (unsigned i = 0; i < field_width(field) && !field->is_tail; i++) {
            put_bit(&covered, field_bit(field, i), true);
            end = field_bit(field, i) >= end ? (field_bit(field, i) | 31) + 1 : end;
        }
    }
    if (!end || (format->line->count > 2 && same(format->line->words[2], "amends")))
        return;
    for (unsigned bit = has_tag ? 0 : end - 32; bit < end; bit++) {
        if (!bit_is_set(&covered, bit)) {
            report(catalog->reader, format->line, "bit %u of format %s is in no field on %s", bit, format->name,
                   catalog->generations->members.items[generation]);
            return;
        }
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
    }
}

// format NAME [amends]
//   field holds GENERATION...
static void read_format(struct catalog *catalog, struct formats *formats, const struct declaration *declaration)
{
    struct reader *reader = catalog->reader;
    const struct line *header = declaration->rows.items;
    if (!expect_words(reader, &declaration->head, 2, 3, "format NAME [amends]"))
        return;
    if (!header || header->count <= FIRST_CELL || !same(header->words[0], "field")) {
        report(reader, &declaration->head, "a format's first row is 'field holds GENERATION...'");
        return;
    }
    const size_t mistakes = reader->mistakes.count;
    if (find_format(formats, slice_of(declaration->head.words[1])))
        report(reader, &declaration->head, "format '%s' is declared twice", declaration->head.words[1]);
    struct format *format = VECTOR_PUSH(reader->memory, formats->all);
    *format = (struct format){.line = &declaration->head, .name = declaration->head.words[1]};
    for (size_t i = FIRST_CELL; i < header->count; i++)
        expect_member(catalog, header, catalog->generations, slice_of(header->words[i]));
    for (size_t i = 1; i < declaration->rows.count; i++)
        read_field(catalog, formats, format, header, &declaration->rows.items[i]);
    for (int generation = 0; generation < MAX_GENERATIONS && reader->mistakes.count == mistakes; generation++)
        check_coverage(catalog, format, generation);
    format->is_faulty = reader->mistakes.count > mistakes;
}

void read_formats(struct catalog *catalog, struct formats *formats)
{
    *formats = (struct formats){.field_names = add_enumeration(catalog, "field")};
    add_member(catalog, NULL, formats->field_names, "no_field");
    FOR_DECLARATIONS (catalog->reader, "format", declaration)
        read_format(catalog, formats, declaration);
}
