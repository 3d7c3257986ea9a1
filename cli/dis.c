// wavesmith dis: a code object, or bare machine code, to source.
#include "binaries.h"
#include "dis/source.h"
#include "input.h"
#include "target_options.h"
#include "text_output.h"

enum { OUTPUT, RAW, LLVM_SYNTAX, MCPU, MATTR, KERNEL, JOBS, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "PATH",
                "Write to a file; or, if PATH is a folder or ends in /, a file for each code object", OPTION_PLAIN},
    [RAW] = {"--raw", NULL, "The input is bare machine code for -mcpu", OPTION_PLAIN},
    [LLVM_SYNTAX] = {"--llvm-syntax", NULL, "Write only what LLVM can assemble too, and the rest as data",
                     OPTION_PLAIN},
    [MCPU] = {"-mcpu", "PROCESSOR", "The processor of bare code; otherwise, only the code for this one", OPTION_PLAIN},
    [MATTR] = MATTR_OPTION,
    [KERNEL] = KERNEL_OPTION,
    [JOBS] = JOBS_OPTION,
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct disassembly {
    struct source_options options;
    const char *folder; // NULL if all text goes to one output.
};

static void write_source(const struct disassembly *disassembly, const struct binary *binary, const struct job *job)
{
    struct elf_file elf;
    struct source_options chosen = disassembly->options;
    chosen.kernels = *binary->kernels;
    if (elf_open(&elf, job->memory, job->diagnostics, binary->name, binary->member->bytes))
        disassemble_object(job, &elf, &chosen);
}

static void disassemble_one(void *context, const struct binary *binary, const struct job *job)
{
    const struct disassembly *disassembly = context;
    if (!disassembly->folder) {
        write_source(disassembly, binary, job);
        return;
    }
    struct text_output text;
    const char *const path = binary_path(job->memory, disassembly->folder, binary, ".s");
    if (!text_output_open(&text, job->memory, job->diagnostics, path, TEXT_PLAIN))
        return;
    write_source(disassembly, binary, &(struct job){job->memory, &text.stream, job->diagnostics, job->threads});
    text_output_close(&text);
}

static enum exit_status run_raw(const struct binary_work *work, const struct source_options *chosen)
{
    const struct invocation *invocation = work->invocation;
    struct target target;
    if (!chosen->target)
        return USAGE_ERROR(invocation, "--raw needs -mcpu, since bare code does not name its processor");
    if (invocation->arguments->operands.count > 1 || work->selection.kernels.text)
        return USAGE_ERROR(invocation, "--raw takes one file, and no --kernel");
    if (!target_from_options(invocation, MCPU, MATTR, &target))
        return EXIT_BAD_USAGE;
    struct input input;
    struct text_output text;
    if (!input_read(&input, invocation->arguments->operands.items[0], invocation->diagnostics) ||
        !text_output_open(&text, invocation->memory, invocation->diagnostics,
                          option_value(invocation->arguments, OUTPUT), TEXT_ASSEMBLY))
        return EXIT_BAD_INPUT;
    disassemble_bytes(&(struct job){invocation->memory, &text.stream, invocation->diagnostics, work->threads},
                      input.bytes, chosen);
    return text_output_close(&text) ? EXIT_DONE : EXIT_BAD_INPUT;
}

static bool names_folder(const char *path)
{
    struct stat file;
    return path && (slice_ends_with(slice_of(path), "/") || (stat(path, &file) == 0 && S_ISDIR(file.st_mode)));
}

static enum exit_status run_dis(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct disassembly disassembly = {0};
    struct binary_work work = {
        invocation, disassemble_one, &disassembly,
        .selection = {.kernels.text = option_value(arguments, KERNEL), .code_objects_only = true}};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    disassembly.options = (struct source_options){.target = work.selection.target,
                                                  .attributes = slice_of(joined_attributes(invocation, MATTR)),
                                                  .llvm_syntax = option_given(arguments, LLVM_SYNTAX)};
    if (option_given(arguments, RAW))
        return run_raw(&work, &disassembly.options);

    const char *const path = option_value(arguments, OUTPUT);
    if (names_folder(path)) {
        disassembly.folder = path;
        if (!file_names_differ(invocation))
            return EXIT_BAD_USAGE;
        return make_folder(invocation, path) && for_each_binary(&work, NULL) ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, path, TEXT_ASSEMBLY))
        return EXIT_BAD_INPUT;
    const size_t count = for_each_binary(&work, &text.stream);
    if (count > 1)
        diagnostics_report(invocation->diagnostics, SEVERITY_NOTE, NULL,
                           "this is the source of %zu code objects, one after another; to assemble one, choose it with "
                           "-mcpu and --kernel, or write each to a file of its own with -o FOLDER/",
                           count);
    return text_output_close(&text) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command dis_command = {
    .name = "dis",
    .summary = "Turn a code object into source that can be edited and assembled again",
    .operands = "FILE...",
    .description = "FILE is a code object, an offload bundle, or a library or program with a HIP fat binary.\n",
    .options = OPTION_TABLE(options),
    .run = run_dis,
};
