// `wavesmith replace`: puts a patched code object back where it came from.
#include "commands/binaries.h"
#include "io/text_output.h"
#include "options/target_options.h"

enum { OUTPUT, MCPU, BUNDLE, ALL, FORCE, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "FILE", "Write the patched copy to FILE", OPTION_JOINED},
    [MCPU] = {"-mcpu", "PROCESSOR", "Replace the code for this target id (default: that of PATCHED)", OPTION_PLAIN},
    [BUNDLE] = {"--bundle", "N", "Replace the code in this bundle, as `wavesmith info` counts them", OPTION_PLAIN},
    [ALL] = {"--all", NULL, "Replace it in every code object that has the kernels", OPTION_PLAIN},
    [FORCE] = {"--force", NULL, "Take another target, changed arguments and missing variables", OPTION_PLAIN},
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

static bool read_options(const struct invocation *invocation, ws_replace_options *chosen)
{
    const struct arguments *arguments = invocation->arguments;
    if (arguments->operands.count != 2 || !option_given(arguments, OUTPUT))
        return REFUSE_USAGE(invocation, "give the library, the patched code object, and -o FILE");
    const char *const id = option_value(arguments, MCPU);
    uint64_t number = 0;
    if ((id && !(chosen->target = make_target(invocation, id, NULL))) ||
        !option_number(arguments, BUNDLE, 0, PTRDIFF_MAX, invocation->diagnostics, &number))
        return false;
    size_t *bundle = MEMORY_NEW(invocation->memory, size_t);
    *bundle = number;
    chosen->bundle = option_given(arguments, BUNDLE) ? bundle : NULL;
    chosen->flags =
        (option_given(arguments, ALL) ? WS_REPLACE_ALL : 0) | (option_given(arguments, FORCE) ? WS_REPLACE_FORCED : 0);
    return option_number(arguments, LIMIT, 1, PTRDIFF_MAX, invocation->diagnostics, &chosen->max_decompressed_size);
}

static enum exit_status run(const struct invocation *invocation)
{
    ws_replace_options chosen = {.size = sizeof chosen, .on_diagnostic = forward_diagnostic, .on_write = forward_text};
    if (!read_options(invocation, &chosen))
        return EXIT_BAD_USAGE;
    struct input inputs[2];
    ws_file files[2];
    struct text_output output;
    if (!read_both(invocation, inputs, files) ||
        !text_output_open(&output, invocation->memory, invocation->diagnostics,
                          option_value(invocation->arguments, OUTPUT), TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    // A program must still be one.
    if (output.output.temporary && S_ISREG(inputs[0].file.st_mode))
        fchmod(output.output.descriptor, inputs[0].file.st_mode & ACCESSPERMS);
    struct job_callbacks callbacks = {&(struct job){invocation->memory, &output.stream, invocation->diagnostics}};
    chosen.context = &callbacks;
    finish_call(&callbacks, ws_replace(&files[0], &files[1], &chosen, NULL));
    input_was_steady(&inputs[0], invocation->diagnostics);
    input_was_steady(&inputs[1], invocation->diagnostics);
    return text_output_close(&output) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command replace_command = {
    .name = "replace",
    .summary = "Put patched kernels back into a code object, a bundle, a library or a program",
    .operands = "LIBRARY PATCHED -o FILE",
    .description =
        "PATCHED is a code object. If it has only some kernels of the one that it replaces, the others stay.\n",
    .options = OPTION_TABLE(options),
    .run = run,
};
