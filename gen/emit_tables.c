// `table` declarations: rows of plain facts that become an array of structs. Text is stored in place, so that the
// arrays need no relocations.
#include "emit.h"

#include <inttypes.h>

enum column_type { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_BITS, COLUMN_CONDITION, COLUMN_MEMBER, COLUMN_SET };

struct column {
    struct slice name;
    enum column_type type;
    const struct enumeration *enumeration;
    int64_t least, most; // Of its values, or of its texts' lengths.
};

// column = NAME ':' ('text' | 'number' | 'bits' | 'condition' | ENUM | 'set(' ENUM ')')
static bool read_column(struct catalog *catalog, const struct line *head, const char *word, struct column *column)
{
    static const char plain_types[][10] = {"text", "number", "bits", "condition"};
    struct slice type = slice_of(word);
    column->name = take_until(&type, ":");
    for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
        if (slice_is(type, plain_types[i])) {
            column->type = (enum column_type)i;
            return true;
        }
    }
    const bool is_set = slice_starts_with(type, "set(") && slice_ends_with(type, ")");
    column->type = is_set ? COLUMN_SET : COLUMN_MEMBER;
    column->enumeration = find_enumeration(catalog, is_set ? (struct slice){type.data + 4, type.size - 5} : type);
    if (!column->enumeration)
        report(catalog->reader, head, "column '%s' has no known type", word);
    return column->enumeration;
}

static int64_t read_set(struct catalog *catalog, const struct line *row, const struct column *column, struct slice text)
{
    uint64_t set = 0;
    while (text.data && !slice_is(text, "-")) {
        const int member = expect_member(catalog, row, column->enumeration, take_until(&text, "|"));
        if (member >= 63)
            report(catalog->reader, row, "a set holds only the first 63 members of an enum");
        else if (member >= 0)
            set |= UINT64_C(1) << member;
    }
    return (int64_t)set;
}

static void emit_cell(struct catalog *catalog, const struct line *row, struct column *column, const char *word,
                      struct buffer *out)
{
    struct slice text = slice_of(word);
    int64_t value = 0;
    switch (column->type) {
    case COLUMN_TEXT:
        emit_string(out, same(word, "-") ? "" : word);
        value = (int64_t)text.size;
        break;
    case COLUMN_BITS: {
        const int64_t high = expect_at_most(catalog->reader, row, take_until(&text, ":"), UINT16_MAX);
        const int64_t low = text.data ? expect_at_most(catalog->reader, row, text, UINT16_MAX) : high;
        if (low > high)
            report(catalog->reader, row, "bits are written HIGH:LOW, not '%s'", word);
        if (high - low >= UINT8_MAX)
            report(catalog->reader, row, "a range has at most %d bits", UINT8_MAX);
        buffer_printf(out, "{%d, %d}", (int)low, (int)(high - low + 1));
        break;
    }
    case COLUMN_NUMBER:
        value = expect_number(catalog->reader, row, text);
        break;
    case COLUMN_CONDITION:
        value = parse_condition(catalog, row, text);
        break;
    case COLUMN_MEMBER:
        value = expect_member(catalog, row, column->enumeration, text);
        break;
    case COLUMN_SET:
        value = read_set(catalog, row, column, text);
        break;
    }
    if (column->type != COLUMN_TEXT && column->type != COLUMN_BITS)
        buffer_printf(out, "%" PRId64, value);
    buffer_append_text(out, ", ");
    column->least = value < column->least ? value : column->least;
    column->most = value > column->most ? value : column->most;
}

static void emit_member(const struct column *column, struct buffer *out)
{
    const bool is_signed = column->least < 0;
    int bits = column->type == COLUMN_CONDITION ? 16 : 8;
    while (bits < 64 && (column->most >> (bits - is_signed) || (is_signed && ~column->least >> (bits - 1))))
        bits *= 2;
    if (column->type == COLUMN_TEXT || column->type == COLUMN_BITS)
        buffer_append_text(out, column->type == COLUMN_TEXT ? "    char " : "    struct bit_range ");
    else
        buffer_printf(out, "    %sint%d_t ", is_signed ? "" : "u", bits);
    buffer_printf(out, "%.*s%s", SLICE_ARGS(column->name), slice_is(column->name, "default") ? "_" : "");
    if (column->type == COLUMN_TEXT)
        buffer_printf(out, "[%d]", (int)column->most + 1);
    buffer_append_text(out, ";\n");
}

// table NAME column...
static void emit_table(struct catalog *catalog, const struct declaration *table, struct output *output)
{
    const struct line *head = &table->head;
    if (!expect_words(catalog->reader, head, 3, SIZE_MAX, "table NAME COLUMN:TYPE..."))
        return;
    const char *name = head->words[1];
    const size_t count = head->count - 2;
    if (!table->rows.count)
        report(catalog->reader, head, "table %s has no rows", name);
    struct column *columns = MEMORY_ARRAY(catalog->reader->memory, struct column, count);
    for (size_t i = 0; i < count; i++)
        if (!read_column(catalog, head, head->words[i + 2], &columns[i]))
            return;

    struct buffer *out = &output->table_values;
    buffer_printf(out, "const struct %s_row %s_table[] = {\n", name, name);
    FOR_EACH (table->rows, row) {
        if (row->count != count) {
            report_among(catalog->reader, &(struct suspects){.lines = {row, head}, .count = 2},
                         "the row has %zu cells, and table %s has %zu columns", row->count, name, count);
            continue;
        }
        buffer_append_text(out, "    {");
        for (size_t i = 0; i < count; i++)
            emit_cell(catalog, row, &columns[i], row->words[i], out);
        buffer_append_text(out, "},\n");
    }
    buffer_append_text(out, "};\n");

    out = &output->table_types;
    buffer_printf(out, "struct %s_row {\n", name);
    for (size_t i = 0; i < count; i++)
        emit_member(&columns[i], out);
    buffer_append_text(out, "};\nenum { ");
    emit_upper(out, name);
    buffer_printf(out, "_ROWS = %zu };\nextern const struct %s_row %s_table[%zu];\n", table->rows.count, name, name,
                  table->rows.count);
}

void emit_tables(struct catalog *catalog, struct output *output)
{
    struct enumeration names = {.name = "table"};
    FOR_DECLARATIONS (catalog->reader, "table", table) {
        if (table->head.count > 1)
            add_member(catalog, &table->head, &names, table->head.words[1]);
        emit_table(catalog, table, output);
    }
}
