// Source text: to each kind of output, to a listing, and as the bytes of `mc -disassemble`.
#include "asm/byte_text.h"
#include "harness.h"
#include "object/elf/reader.h"

enum { KIND = 3, LISTING = 3, OTHER_SYSTEM = 4, NO_TARGET = 8, DEBUG_LINES = 16, LIKE_LLVM = 32, BYTE_TEXT = 64 | 128 };

// Every file is the second half of the input, but for those whose names start with x.
static const char *read_half(void *context, const char *path, const char *from, struct source_file *out)
{
    const struct slice whole = ((const struct trial *)context)->data;
    *out =
        (struct source_file){.name = from, .text = slice_between(whole.data + whole.size / 2, whole.data + whole.size)};
    return *path == 'x' ? "it is missing" : NULL;
}

void fuzz(struct trial *trial)
{
    static const enum os_abi other_systems[] = {OS_ABI_NONE, OS_ABI_PAL, OS_ABI_MESA3D};
    const unsigned choices = trial->choices;
    const struct job *job = &trial->job;
    const struct source_file file = padded_file(trial, trial->data);
    struct build_options build = {.assemble = short_assembly(choices & NO_TARGET ? NULL : &trial->target)};
    struct assemble_options *options = &build.assemble;
    if (choices & OTHER_SYSTEM)
        options->os_abi = other_systems[trial->target.processor->elf_machine % COUNT_OF(other_systems)];
    options->debug_lines = choices & DEBUG_LINES;
    options->allow_truncation = choices & LIKE_LLVM;
    options->lenient = !(choices & LIKE_LLVM);
    options->includes = (struct include_reader){read_half, trial};
    options->printed = &trial->output;

    if ((choices & BYTE_TEXT) == BYTE_TEXT) {
        disassemble_byte_text(&file, &(struct byte_text_options){&trial->target, true, choices & LIKE_LLVM},
                              &trial->output, job->diagnostics);
    } else if ((choices & KIND) == LISTING) {
        options->listing = &trial->output;
        options->show_encoding = true;
        assemble(job->memory, &file, options, job->diagnostics);
    } else {
        build.kind = (enum output_kind)(choices & KIND);
        const struct slice output = build_one(trial, trial->data, &build);
        struct elf_file elf;
        if (output.data && build.kind != OUTPUT_RAW && !elf_open(&elf, job->memory, job->diagnostics, "output", output))
            break_promise(trial, "an output is a sound ELF file");
    }
}
