// The generator: reads the ISA description, checks it, and writes it as constant tables.
#include "check.h"
#include "emit.h"
#include "operations.h"
#include "scope.h"

#include <errno.h>
#include <stdio.h>

struct job {
    struct memory memory;
    char **arguments;
    int count;
    bool done;
};

static void check_keyword(struct reader *reader, const struct declaration *declaration)
{
    static const struct {
        char name[16];
        bool has_rows;
    } keywords[] = {{"enum", true},   {"generation", true}, {"feature", false},    {"mode", false},
                    {"table", true},  {"class", false},     {"spelling", false},   {"format", true},
                    {"bundle", true}, {"family", true},     {"instructions", true}};
    const struct line *head = &declaration->head;
    struct suggestion suggestion = {.typed = slice_of(head->words[0])};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (same(keywords[i].name, head->words[0])) {
            if (!keywords[i].has_rows && declaration->rows.count)
                report(reader, declaration->rows.items, "'%s' takes no indented rows", head->words[0]);
            return;
        }
        suggestion_offer(&suggestion, slice_of(keywords[i].name));
    }
    report_unknown(reader, head, "declaration", &suggestion);
}

static void translate(struct reader *reader, struct output *output)
{
    struct catalog catalog;
    struct description description;
    struct forms forms;
    FOR_EACH (reader->declarations, declaration)
        check_keyword(reader, declaration);
    if (!end_stage(reader) || !read_catalog(&catalog, reader) || !read_instructions(&description, &catalog))
        return;
    // From check_scopes() to check_forms(), a mistake is found once for each instruction that it affects. For the
    // others, make_forms() does the counting.
    if (end_stage(reader)) {
        check_scopes(&description);
        if (!end_stage(reader))
            return;
    }
    make_forms(&forms, &description);
    if (end_stage(reader))
        check_forms(&forms);
    if (!end_stage(reader))
        return;
    check_unused(&description);
    if (!end_stage(reader)) {
        make_forms(&forms, &description);
        return;
    }
    name_operations(&description);
    if (end_stage(reader))
        emit_tables(&forms, output);
    if (end_stage(reader))
        emit_forms(&forms, output);
    emit_catalog(&catalog, output);
}

static bool write_file(struct job *job, const char *name, const char *includes, struct buffer *body)
{
    struct buffer path = {.memory = &job->memory};
    buffer_printf(&path, "%s/%s", job->arguments[1], name);
    FILE *file = fopen(buffer_text(&path), "wb");
    bool written = file;
    if (file) {
        written = fprintf(file, "// Generated from isa/. Do not edit.\n%s%s", includes, buffer_text(body)) > 0;
        written &= fclose(file) == 0;
    }
    if (!written)
        (void)fprintf(stderr, "%s: error: %s\n", buffer_text(&path), strerror(errno));
    return written;
}

static void generate(void *context)
{
    struct job *job = context;
    struct reader reader = {.memory = &job->memory};
    const struct buffer empty = {.memory = &job->memory};
    struct output output = {empty, empty, empty, empty};
    for (int i = 2; i < job->count; i++)
        read_description(&reader, job->arguments[i]);
    translate(&reader, &output);
    if (reader.findings.count) {
        print_mistakes(&reader);
        return;
    }
    job->done =
        write_file(job, "generated_enums.h", "#pragma once\n#include <stdint.h>\n", &output.enums) &&
        write_file(job, "generated_tables.h", "#pragma once\n#include \"isa/table_types.h\"\n", &output.table_types) &&
        write_file(job, "generated_tables.c", "#include \"isa/generated_tables.h\"\n", &output.table_values) &&
        write_file(job, "generated_forms.c", "#include \"isa/forms.h\"\n", &output.forms);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: wavesmith-gen OUTPUT-FOLDER FILE.isa...\n", stderr);
        return 2;
    }
    struct job job = {.arguments = argv, .count = argc};
    if (!memory_guard(&job.memory, generate, &job))
        (void)fputs("wavesmith-gen: error: out of memory\n", stderr);
    memory_release(&job.memory);
    return !job.done;
}
