#include "emit.h"

#include <ctype.h>
#include <inttypes.h>

void check_bits(struct reader *reader, size_t count, unsigned bits, const char *what)
{
    if (count >> bits)
        report(reader, &whole_description, "the tables have room for %u %s", (1U << bits) - 1, what);
}

void check_index(struct reader *reader, size_t count, const char *what)
{
    check_bits(reader, count, 16, what);
}

void emit_upper(struct buffer *out, const char *name)
{
    for (; *name; name++)
        buffer_append_char(out, (char)(isalnum((unsigned char)*name) ? toupper((unsigned char)*name) : '_'));
}

void emit_string(struct buffer *out, const char *text)
{
    buffer_append_char(out, '"');
    for (; *text; text++) {
        if (*text == '\\' || *text == '?' || *text == '"')
            buffer_append_char(out, '\\');
        buffer_append_char(out, *text);
    }
    buffer_append_char(out, '"');
}

static void emit_enumeration(const struct enumeration *enumeration, struct output *output)
{
    const size_t count = enumeration->members.count;
    size_t longest = 0;
    buffer_printf(&output->enums, "enum %s {\n", enumeration->name);
    for (size_t i = 0; i <= count; i++) {
        const char *member = i < count ? enumeration->members.items[i] : "count";
        longest = strlen(member) > longest ? strlen(member) : longest;
        buffer_append_text(&output->enums, "    ");
        emit_upper(&output->enums, enumeration->name);
        buffer_append_char(&output->enums, '_');
        emit_upper(&output->enums, member);
        buffer_append_text(&output->enums, ",\n");
    }
    buffer_printf(&output->enums, "};\nstruct %s_set {\n    uint64_t words[%zu];\n};\n", enumeration->name,
                  (count + 63) / 64);

    buffer_printf(&output->table_types, "extern const char %s_names[%zu][%zu];\n", enumeration->name, count,
                  longest + 1);
    buffer_printf(&output->table_values, "const char %s_names[%zu][%zu] = {", enumeration->name, count, longest + 1);
    FOR_EACH (enumeration->members, member) {
        emit_string(&output->table_values, *member);
        buffer_append_text(&output->table_values, ", ");
    }
    buffer_append_text(&output->table_values, "};\n");
}

static void emit_features(const struct catalog *catalog, struct buffer *out, const struct features *features)
{
    buffer_append_text(out, "{{");
    for (size_t i = 0; 64 * i < catalog->features->members.count; i++)
        buffer_printf(out, "0x%" PRIx64 "U, ", features->words[i]);
    buffer_append_text(out, "}}, ");
}

void emit_catalog(const struct catalog *catalog, struct output *output)
{
    check_bits(catalog->reader, catalog->conditions.count, CONDITION_BITS, "conditions");
    FOR_EACH (catalog->enumerations, enumeration)
        emit_enumeration(*enumeration, output);

    struct buffer *out = &output->table_values;
    buffer_append_text(out, "const struct processor processors[PROCESSOR_COUNT] = {\n");
    FOR_EACH (catalog->processors, each) {
        buffer_printf(out, "    {\"%s\", %d, %d, %d, %d, %d, ", each->name, each->generation, (int)each->elf_machine,
                      (int)each->version[0], (int)each->version[1], (int)each->version[2]);
        emit_features(catalog, out, &each->features);
        buffer_append_text(out, "},\n");
    }
    buffer_append_text(out, "};\nconst struct condition_term condition_terms[CONDITION_TERM_COUNT] = {\n");
    size_t term_count = 0;
    for (size_t i = 0; i < catalog->conditions.count; i++) {
        FOR_EACH (catalog->conditions.items[i].terms, term) {
            buffer_append_text(out, "    {");
            emit_features(catalog, out, &term->required);
            emit_features(catalog, out, &term->forbidden);
            buffer_printf(out, "0x%x, %zu},\n", term->generations, i);
            term_count++;
        }
    }
    buffer_append_text(out, "};\n");
    buffer_printf(&output->enums,
                  "enum { PROCESSOR_COUNT = %zu, CONDITION_COUNT = %zu, CONDITION_TERM_COUNT = %zu };\n",
                  catalog->processors.count, catalog->conditions.count, term_count);
}
