// wavesmith dis: a code object, or bare machine code, to source.
#include "commands/binaries.h"
#include "io/text_output.h"
#include "options/target_options.h"

enum { OUTPUT, RAW, LLVM_SYNTAX, NO_COMMENTS, MCPU, MATTR, KERNEL, JOBS, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "PATH",
                "Write to a file; or, if PATH is a folder or ends in /, a file for each code object", OPTION_PLAIN},
    [RAW] = {"--raw", NULL, "The input is bare machine code for -mcpu", OPTION_PLAIN},
    [LLVM_SYNTAX] = {"--llvm-syntax", NULL, "Write only what LLVM can assemble too, and the rest as data",
                     OPTION_PLAIN},
    [NO_COMMENTS] = {"--no-comments", NULL, "Leave out the comments that explain the code, and take much less time",
                     OPTION_PLAIN},
    [MCPU] = {"-mcpu", "PROCESSOR", "The processor of bare code; otherwise, only the code for this one", OPTION_PLAIN},
    [MATTR] = MATTR_OPTION,
    [KERNEL] = KERNEL_OPTION,
    [JOBS] = JOBS_OPTION,
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

static void write_source(const ws_file *input, ws_read_options chosen, const struct job *job)
{
    struct job_callbacks callbacks = {job};
    chosen = job_read_options(&callbacks, chosen);
    finish_call(&callbacks, ws_disassemble(input->data, input->size, &chosen, NULL));
}

// `folder` is NULL if all text goes to one output.
static void disassemble_one(void *folder, const struct binary *binary, const struct job *job)
{
    if (!folder) {
        write_source(&binary->member->file, binary->options, job);
        return;
    }
    struct text_output text;
    const char *const path = binary_path(job->memory, folder, binary, ".s");
    if (!text_output_open(&text, job->memory, job->diagnostics, path, TEXT_PLAIN))
        return;
    write_source(&binary->member->file, binary->options,
                 &(struct job){job->memory, &text.stream, job->diagnostics, job->threads});
    text_output_close(&text);
}

static enum exit_status run_raw(const struct binary_work *work)
{
    const struct invocation *invocation = work->invocation;
    if (!work->options.target)
        return USAGE_ERROR(invocation, "--raw needs -mcpu, since bare code does not name its processor");
    if (invocation->arguments->operands.count > 1 || work->options.kernel)
        return USAGE_ERROR(invocation, "--raw takes one file, and no --kernel");
    if (!target_from_options(invocation, MCPU, MATTR, &(const ws_target *){NULL}))
        return EXIT_BAD_USAGE;
    struct input input;
    struct text_output text;
    if (!input_read(&input, invocation->arguments->operands.items[0], invocation->diagnostics) ||
        !text_output_open(&text, invocation->memory, invocation->diagnostics,
                          option_value(invocation->arguments, OUTPUT), TEXT_ASSEMBLY))
        return EXIT_BAD_INPUT;
    write_source(&(ws_file){input.name, input.bytes.data, input.bytes.size}, work->options,
                 &(struct job){invocation->memory, &text.stream, invocation->diagnostics, work->threads});
    input_was_steady(&input, invocation->diagnostics);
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
    struct binary_work work = {invocation, disassemble_one,
                               .options = {.flags = (option_given(arguments, RAW) ? WS_RAW_CODE : 0) |
                                                    (option_given(arguments, LLVM_SYNTAX) ? WS_LLVM_SYNTAX : 0) |
                                                    (option_given(arguments, NO_COMMENTS) ? WS_NO_COMMENTS : 0),
                                           .attributes = joined_attributes(invocation, MATTR),
                                           .kernel = option_value(arguments, KERNEL)}};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    if (option_given(arguments, RAW))
        return run_raw(&work);

    const char *const path = option_value(arguments, OUTPUT);
    if (names_folder(path)) {
        work.context = (void *)path;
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
