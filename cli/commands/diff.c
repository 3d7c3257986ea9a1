// `wavesmith diff`: how two code objects, bundles or libraries differ, kernel by kernel.
#include "commands/binaries.h"
#include "io/text_output.h"

// As for diff(1), whose 1 means that the files differ.
#define EXIT_DIFFERENT EXIT_BAD_INPUT
#define EXIT_TROUBLE EXIT_BAD_USAGE

enum { OUTPUT, MCPU, KERNEL, BRIEF, JOBS, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "FILE", "Write to FILE", OPTION_JOINED},
    [MCPU] = CHOOSE_MCPU_OPTION,
    [KERNEL] = KERNEL_OPTION,
    [BRIEF] = {"-q --brief", NULL, "Only name what differs", OPTION_PLAIN},
    [JOBS] = JOBS_OPTION,
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct comparison {
    struct job_callbacks callbacks;
    bool differs;
};

static bool take_text(void *context, const void *data, size_t size)
{
    ((struct comparison *)context)->differs |= size > 0;
    return forward_text(context, data, size);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    if (arguments->operands.count != 2)
        return USAGE_ERROR(invocation, "diff takes two files");
    struct binary_work work = {invocation, .options = {.flags = option_given(arguments, BRIEF) ? WS_DIFF_BRIEF : 0,
                                                       .kernel = option_value(arguments, KERNEL)}};
    struct input inputs[2];
    ws_file files[2];
    struct text_output text;
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT) || !read_both(invocation, inputs, files) ||
        !text_output_open(&text, invocation->memory, invocation->diagnostics, option_value(arguments, OUTPUT),
                          TEXT_PLAIN))
        return EXIT_TROUBLE;
    struct comparison comparison = {
        {&(struct job){invocation->memory, &text.stream, invocation->diagnostics, work.threads}}};
    ws_read_options chosen = job_read_options(&comparison.callbacks, work.options);
    chosen.on_write = take_text;
    finish_call(&comparison.callbacks, ws_diff(&files[0], &files[1], &chosen, NULL));
    input_was_steady(&inputs[0], invocation->diagnostics);
    input_was_steady(&inputs[1], invocation->diagnostics);
    if (!text_output_close(&text))
        return EXIT_TROUBLE;
    return comparison.differs ? EXIT_DIFFERENT : EXIT_DONE;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare two code objects, bundles or libraries, kernel by kernel",
    .operands = "A B",
    .description =
        "Addresses that have only moved do not count. The exit status is 0 if nothing differs, 1 if something\n"
        "does, and 2 after an error.\n",
    .options = OPTION_TABLE(options),
    .run = run,
};
