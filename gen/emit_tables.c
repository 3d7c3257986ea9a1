// `table` declarations: rows of plain facts that become an array of structs. Text is stored in place, so that the
// arrays need no relocations.
#include "emit.h"

#include "selectors.h"

#include <inttypes.h>

// In the order of plain_types.
enum column_type {
    COLUMN_TEXT,
    COLUMN_CODE,
    COLUMN_NUMBER,
    COLUMN_BITS,
    COLUMN_CONDITION,
    COLUMN_MNEMONIC,
    COLUMN_SELECTOR,
    COLUMN_MEMBER,
    COLUMN_SET,
    COLUMN_BITSET,
};

struct column {
    struct slice name;
    enum column_type type;
    const struct enumeration *enumeration;
    int64_t least, most; // Of its values, or of its texts' lengths.
};

struct table {
    struct catalog *catalog;
    struct selectors *selectors;
    struct column *columns;
    size_t column_count;
    struct buffer *out;
};

// column = NAME ':' (PLAIN-TYPE | ENUM | 'set(' ENUM ')' | 'bitset(' ENUM ')')
static bool read_column(struct catalog *catalog, const struct line *head, const char *word, struct column *column)
{
    static const char plain_types[][10] = {"text", "code", "number", "bits", "condition", "mnemonic", "selector"};
    struct slice type = slice_of(word);
    column->name = take_until(&type, ":");
    for (size_t i = 0; i < COUNT_OF(plain_types); i++) {
        if (slice_is(type, plain_types[i])) {
            column->type = (enum column_type)i;
            return true;
        }
    }
    column->type = !slice_ends_with(type, ")")          ? COLUMN_MEMBER
                   : slice_starts_with(type, "set(")    ? COLUMN_SET
                   : slice_starts_with(type, "bitset(") ? COLUMN_BITSET
                                                        : COLUMN_MEMBER;
    if (column->type != COLUMN_MEMBER) {
        take_until(&type, "(");
        type.size--;
    }
    column->enumeration = find_enumeration(catalog, type);
    if (!column->enumeration)
        report(catalog->reader, head, "column '%s' has no known type", word);
    return column->enumeration;
}

static size_t words_of(const struct column *column)
{
    return (column->enumeration->members.count + 63) / 64;
}

static const uint64_t *read_set(struct catalog *catalog, const struct line *row, const struct column *column,
                                struct slice text)
{
    uint64_t *words = MEMORY_ARRAY(catalog->reader->memory, uint64_t, words_of(column));
    while (text.data && !slice_is(text, "-")) {
        const int member = expect_member(catalog, row, column->enumeration, take_until(&text, "|"));
        if (member >= 63 && column->type == COLUMN_SET)
            report(catalog->reader, row, "a set holds only the first 63 members of an enum; a bitset holds all");
        else if (member >= 0)
            words[member / 64] |= UINT64_C(1) << member % 64;
    }
    return words;
}

static void emit_bits(struct reader *reader, const struct line *row, const char *word, struct buffer *out)
{
    struct slice text = slice_of(word);
    const int64_t high = expect_at_most(reader, row, take_until(&text, ":"), UINT16_MAX);
    const int64_t low = text.data ? expect_at_most(reader, row, text, UINT16_MAX) : high;
    if (low > high)
        report(reader, row, "bits are written HIGH:LOW, not '%s'", word);
    if (high - low >= UINT8_MAX)
        report(reader, row, "a range has at most %d bits", UINT8_MAX);
    buffer_printf(out, "{%d, %d}", (int)low, (int)(high - low + 1));
}

// The row's last column, if that is a condition.
static unsigned condition_of_row(const struct table *table, const struct line *row)
{
    const size_t last = table->column_count - 1;
    if (table->columns[last].type != COLUMN_CONDITION)
        return 0;
    return parse_condition(table->catalog, row, slice_of(row->words[last]));
}

// Returns the cell's number, or the length of its text.
static int64_t emit_cell(const struct table *table, const struct line *row, const struct column *column,
                         const char *word)
{
    struct catalog *catalog = table->catalog;
    struct slice text = slice_of(word);
    int64_t value = 0;
    switch (column->type) {
    case COLUMN_CODE:
    case COLUMN_TEXT:
        if (column->type == COLUMN_CODE && !same(word, "-"))
            expect_mnemonic(table->selectors->forms, row, take_until(&text, " "));
        emit_string(table->out, same(word, "-") ? "" : word);
        return (int64_t)strlen(word);
    case COLUMN_BITS:
        emit_bits(catalog->reader, row, word, table->out);
        return 0;
    case COLUMN_SELECTOR:
        emit_selector(table->selectors, row, word, condition_of_row(table, row), table->out);
        return 0;
    case COLUMN_BITSET: {
        const uint64_t *words = read_set(catalog, row, column, text);
        for (size_t i = 0; i < words_of(column); i++)
            buffer_printf(table->out, "%s0x%" PRIx64 "U", i ? ", " : "{{", words[i]);
        buffer_append_text(table->out, "}}");
        return 0;
    }
    case COLUMN_NUMBER:
        value = expect_number(catalog->reader, row, text);
        break;
    case COLUMN_CONDITION:
        value = parse_condition(catalog, row, text);
        break;
    case COLUMN_MNEMONIC:
        value = (int64_t)expect_mnemonic(table->selectors->forms, row, text);
        break;
    case COLUMN_MEMBER:
        value = expect_member(catalog, row, column->enumeration, text);
        break;
    case COLUMN_SET:
        value = (int64_t)*read_set(catalog, row, column, text);
        break;
    }
    buffer_printf(table->out, "%" PRId64, value);
    return value;
}

static void emit_row(const struct table *table, const struct line *row)
{
    buffer_append_text(table->out, "    {");
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        const int64_t value = emit_cell(table, row, column, row->words[i]);
        column->least = value < column->least ? value : column->least;
        column->most = value > column->most ? value : column->most;
        buffer_append_text(table->out, ", ");
    }
    buffer_append_text(table->out, "},\n");
}

static void emit_member(const struct column *column, struct buffer *out)
{
    const bool is_signed = column->least < 0;
    int bits = column->type == COLUMN_CONDITION ? 16 : 8;
    while (bits < 64 && (column->most >> (bits - is_signed) || (is_signed && ~column->least >> (bits - 1))))
        bits *= 2;
    const bool is_text = column->type == COLUMN_TEXT || column->type == COLUMN_CODE;
    if (is_text)
        buffer_append_text(out, "    char ");
    else if (column->type == COLUMN_BITS || column->type == COLUMN_SELECTOR)
        buffer_append_text(out, column->type == COLUMN_BITS ? "    struct bit_range " : "    struct selector ");
    else if (column->type == COLUMN_BITSET)
        buffer_printf(out, "    struct %s_set ", column->enumeration->name);
    else
        buffer_printf(out, "    %sint%d_t ", is_signed ? "" : "u", bits);
    buffer_printf(out, "%.*s%s", SLICE_ARGS(column->name), slice_is(column->name, "default") ? "_" : "");
    if (is_text)
        buffer_printf(out, "[%d]", (int)column->most + 1);
    buffer_append_text(out, ";\n");
}

// table NAME column...
static void emit_table(struct selectors *selectors, const struct declaration *table, struct output *output)
{
    struct catalog *catalog = selectors->forms->description->catalog;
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
        emit_row(&(struct table){catalog, selectors, columns, count, out}, row);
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

void emit_tables(const struct forms *forms, struct output *output)
{
    struct catalog *catalog = forms->description->catalog;
    struct selectors selectors = {forms};
    struct enumeration names = {.name = "table"};
    FOR_DECLARATIONS (catalog->reader, "table", table) {
        if (table->head.count > 1)
            add_member(catalog, &table->head, &names, table->head.words[1]);
        emit_table(&selectors, table, output);
    }
    emit_selected_runs(&selectors, &output->forms);
}
