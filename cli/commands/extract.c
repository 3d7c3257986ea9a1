// wavesmith extract: writes each code object of a fat binary or a bundle to a file of its own.
#include "base/escape.h"
#include "commands/binaries.h"
#include "io/text_output.h"

enum { OUTPUT, MCPU, KERNEL, JOBS, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "FOLDER", "Write into FOLDER, which is made if need be (default: .)", OPTION_PLAIN},
    [MCPU] = CHOOSE_MCPU_OPTION,
    [KERNEL] = KERNEL_OPTION,
    [JOBS] = JOBS_OPTION,
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

static const char *extension_of(const ws_file *file)
{
    const ws_file_kind kind = ws_identify(file->data, file->size);
    return kind == WS_FILE_CODE_OBJECT || kind == WS_FILE_ELF ? ".hsaco" : kind == WS_FILE_BITCODE ? ".bc" : ".bin";
}

static void extract_one(void *context, const struct binary *binary, const struct job *job)
{
    const ws_file *file = &binary->member->file;
    const char *const path = binary_path(job->memory, context, binary, extension_of(file));
    if (!write_output(path, (struct slice){file->data, file->size}, job->diagnostics))
        return;
    append_printable(&job->out->text, slice_of(path));
    buffer_append_char(&job->out->text, '\n');
}

static enum exit_status run_extract(const struct invocation *invocation)
{
    const char *folder = option_value(invocation->arguments, OUTPUT);
    folder = folder ? folder : ".";
    struct binary_work work = {
        invocation, extract_one, (void *)folder,
        .options = {.flags = WS_ANY_MEMBER, .kernel = option_value(invocation->arguments, KERNEL)}};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT) || !file_names_differ(invocation))
        return EXIT_BAD_USAGE;
    struct text_output list;
    if (!make_folder(invocation, folder) ||
        !text_output_open(&list, invocation->memory, invocation->diagnostics, NULL, TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    for_each_binary(&work, &list.stream);
    return text_output_close(&list) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command extract_command = {
    .name = "extract",
    .summary = "Write out the code objects of a fat binary or an offload bundle",
    .operands = "FILE...",
    .description = "Each goes to FOLDER/FILE.BUNDLE.TARGET.hsaco, and its path is printed.\n",
    .options = OPTION_TABLE(options),
    .run = run_extract,
};
