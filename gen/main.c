// The generator: reads the ISA description, checks it, and writes it as constant tables.
#include "emit.h"

#include <errno.h>
#include <stdio.h>

struct job {
    struct memory memory;
    char **arguments;
    int count;
    bool done;
};

static void check_keywords(struct reader *reader)
{
    static const char keywords[][16] = {"enum",     "generation", "feature", "mode",   "table",       "class",
                                        "spelling", "format",     "bundle",  "family", "instructions"};
    FOR_EACH (reader->declarations, declaration) {
        size_t i = 0;
        while (i < COUNT_OF(keywords) && !same(keywords[i], declaration->head.words[0]))
            i++;
        if (i == COUNT_OF(keywords))
            report(reader, &declaration->head, "unknown declaration '%s'", declaration->head.words[0]);
    }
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
    struct catalog catalog;
    struct description description;
    struct forms forms;

    for (int i = 2; i < job->count; i++)
        read_description(&reader, job->arguments[i]);
    check_keywords(&reader);
    read_catalog(&catalog, &reader);
    if (!reader.mistakes.count && read_instructions(&description, &catalog))
        make_forms(&forms, &description);
    if (!reader.mistakes.count)
        check_forms(&forms);
    if (!reader.mistakes.count) {
        emit_forms(&forms, &output);
        emit_tables(&catalog, &output);
    }
    if (reader.mistakes.count) {
        print_mistakes(&reader);
        return;
    }
    emit_catalog(&catalog, &output);
    job->done =
        write_file(job, "generated_enums.h", "#pragma once\n", &output.enums) &&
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
