// Makes wavesmith-both-ways out of the command's own objects. The linker puts this function in front of assemble(), so
// each source is first assembled with the fast paths always on and with them off. If the two differ in anything, both
// accounts go to files in the working directory, and the command exits with a status of its own.
#include "asm/assemble.h"
#include "object/elf/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DISAGREEMENT = 98 };

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming,misc-use-internal-linkage)
__typeof__(assemble) __real_assemble, __wrap_assemble;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming,misc-use-internal-linkage)

// All that one assembly gives, mostly as text.
struct account {
    const struct source_file *file;
    struct assemble_options options;
    struct memory memory;
    struct buffer text;
};

static void record_report(void *context, const struct diagnostic *report)
{
    buffer_printf(context, "%s:%zu:%zu: %d %s [%s]\n", report->file, report->line, report->column, report->severity,
                  report->message, report->name ? report->name : "");
}

static void record_instruction(void *context, const struct placed_instruction *placed)
{
    struct diagnostic place = {0};
    location_describe(placed->location, &place);
    buffer_printf(context, "%zu:%zu: %s at %zu+%" PRIu64 ":", place.line, place.column,
                  instruction_mnemonic(placed->instruction), placed->section, placed->offset);
    for (size_t i = 0; i < placed->instruction->size / sizeof(uint32_t); i++)
        buffer_printf(context, " %08" PRIx32, placed->instruction->words[i]);
    buffer_append_char(context, '\n');
}

static void record_summary(struct buffer *text, const struct code_summary *summary)
{
    for (size_t i = 0; i < summary->count; i++) {
        const struct code_run *run = &summary->runs[i];
        buffer_printf(text, "run %" PRIu32 "+%" PRIu64 "..%" PRIu64 ": v%d a%d s%d, last %p of %d bytes, %d\n",
                      run->section, run->start, run->end, run->vgpr_end, run->agpr_end, run->sgpr_end,
                      (const void *)run->last, run->last_size, run->goes_to_label);
    }
}

static void write_account(void *context)
{
    struct account *account = context;
    struct assemble_options *options = &account->options;
    struct buffer *text = &account->text;
    struct code_summary summary = {0};
    text->memory = &account->memory;
    options->summary = &summary;
    options->printed = text;
    options->listing = options->listing ? text : NULL;
    if (options->listener.hear)
        options->listener = (struct instruction_listener){record_instruction, text};
    const struct object *object =
        __real_assemble(text->memory, account->file, options, &(struct diagnostics){record_report, text});
    if (!object || options->listing)
        return;
    struct image image = {.memory = text->memory};
    record_summary(text, &summary);
    object_write(object, &image);
    image_copy(&image, buffer_reserve(text, image.size));
    text->size += image.size;
}

static void save(const struct account *account, const char *name)
{
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(account->text.data, 1, account->text.size, file) != account->text.size || fclose(file))
        perror(name);
}

struct object *__wrap_assemble(struct memory *memory, const struct source_file *file,
                               const struct assemble_options *options, struct diagnostics *diagnostics)
{
    struct account fast = {file, *options};
    struct account general = {file, *options};
    fast.options.fast_paths = FAST_PATHS_ALWAYS;
    general.options.fast_paths = FAST_PATHS_NEVER;
    if (!memory_guard(&fast.memory, write_account, &fast) || !memory_guard(&general.memory, write_account, &general) ||
        !slice_equal(buffer_slice(&fast.text), buffer_slice(&general.text))) {
        save(&fast, "fast.txt");
        save(&general, "general.txt");
        (void)fputs("the fast paths disagree with the general ones: compare fast.txt and general.txt\n", stderr);
        _Exit(DISAGREEMENT);
    }
    memory_release(&fast.memory);
    memory_release(&general.memory);
    return __real_assemble(memory, file, options, diagnostics);
}
