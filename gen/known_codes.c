#include "known_codes.h"

#include <stdio.h>
#include <stdlib.h>

enum { CODE_COUNT = 2 * VGPR_CODE };

static const uint8_t usual_counts[] = {1, 2, 3, 4, 8, 16};

_Static_assert(sizeof(struct known_code) == 1 << KNOWN_CODE_SHIFT &&
                   (FIRST_CODE_ENTRY + COUNT_OF(usual_counts) * CODE_COUNT) << KNOWN_CODE_SHIFT <= UINT16_MAX,
               "plans hold 16-bit offsets");

unsigned first_known_code(unsigned count)
{
    for (unsigned row = 0; row < COUNT_OF(usual_counts); row++)
        if (usual_counts[row] == count)
            return FIRST_CODE_ENTRY + row * CODE_COUNT;
    return 0;
}

static const struct declaration *find_table(const struct reader *reader, const char *name)
{
    static const struct declaration none;
    FOR_DECLARATIONS (reader, "table", table)
        if (table->head.count > 1 && same(table->head.words[1], name))
            return table;
    return &none;
}

static unsigned number_in(const struct line *row, size_t column)
{
    return (unsigned)strtoul(row->words[column], NULL, 0);
}

static void set_code(struct known_code *code, unsigned kind, const char *text)
{
    if (strlen(text) + strlen(", ") < sizeof code->text) {
        code->size = (uint8_t)sprintf(code->text, "%s, ", text);
        code->kind = (uint16_t)kind;
    }
}

static void set_registers(struct known_code *code, unsigned kind, char file, unsigned first, unsigned count)
{
    char text[32];
    (void)(count == 1 ? sprintf(text, "%c%u", file, first)
                      : sprintf(text, "%c[%u:%u]", file, first, first + count - 1));
    set_code(code, kind, text);
}

static void set_numbered_registers(const struct reader *reader, struct known_code *codes, unsigned count)
{
    // Columns: name, code, count, when.
    unsigned fewest_sgprs = ZERO_CODE;
    FOR_EACH (find_table(reader, "register_file")->rows, row)
        if (row->count == 4 && !number_in(row, 1) && number_in(row, 2) < fewest_sgprs)
            fewest_sgprs = number_in(row, 2);
    for (unsigned first = 0; first + count <= fewest_sgprs; first += scalar_alignment(count))
        set_registers(&codes[first], CODE_SGPR, 's', first, count);
    for (unsigned first = 0; first + count <= VGPR_COUNT; first++) {
        const unsigned kind = first < LOW_VGPR_COUNT ? CODE_LOW_VGPR : CODE_HIGH_VGPR;
        set_registers(&codes[VGPR_CODE + first], kind | (first % 2 && count > 1 ? CODE_ODD_RUN : 0), 'v', first, count);
    }
}

static void set_named_registers(const struct reader *reader, struct known_code *codes, const char *width)
{
    // Columns: name, code, widths, class, special, when.
    FOR_EACH (find_table(reader, "register")->rows, row)
        if (row->count == 6 && same(row->words[2], width) && same(row->words[5], "all"))
            set_code(&codes[number_in(row, 1) % VGPR_CODE], same(row->words[3], "sgpr") ? CODE_SGPR : CODE_EXEC,
                     row->words[0]);
}

static void set_constants(const struct reader *reader, struct known_code *codes)
{
    for (int code = ZERO_CODE; code <= LAST_INTEGER_CODE; code++) {
        char text[16];
        (void)sprintf(text, "%d",
                      code - ZERO_CODE <= LARGEST_INLINE ? code - ZERO_CODE : ZERO_CODE + LARGEST_INLINE - code);
        set_code(&codes[code], CODE_INTEGER, text);
    }
    // Columns: code, text, long_text, four formats, when.
    FOR_EACH (find_table(reader, "inline_float")->rows, row)
        if (row->count == 8 && same(row->words[1], row->words[2]) && same(row->words[7], "all"))
            set_code(&codes[number_in(row, 0) % VGPR_CODE], CODE_FLOAT, row->words[1]);
    codes[LITERAL_CODE].kind = CODE_LITERAL;
}

void emit_known_codes(const struct reader *reader, struct buffer *out)
{
    buffer_printf(out,
                  "_Alignas(16) const struct known_code known_codes[] = {\n{\"\",0,0},{\"off, \",5,0},{\"\",0,%u},\n",
                  CODE_OTHER);
    for (size_t row = 0; row < COUNT_OF(usual_counts); row++) {
        const unsigned count = usual_counts[row];
        struct known_code codes[CODE_COUNT] = {0};
        set_numbered_registers(reader, codes, count);
        if (count <= 2)
            set_named_registers(reader, codes, count == 1 ? "one" : "two");
        set_constants(reader, codes);
        for (const struct known_code *code = codes; code < codes + CODE_COUNT; code++)
            buffer_printf(out, "{\"%s\",%u,%u},\n", code->text, code->size, code->kind ? code->kind : CODE_OTHER);
    }
    buffer_append_text(out, "};\n");
}
