// `wavesmith check`: missing waits, hazards and wrong descriptors in sources and code objects.
#include "binaries.h"
#include "check_json.h"
#include "source_options.h"
#include "sources.h"
#include "target_options.h"
#include "text_output.h"

#include <stdatomic.h>

enum { MCPU = SOURCE_OPTION_COUNT, MATTR, FIX, REDUNDANT, STRICT, JSON, OUTPUT, JOBS, LIMIT };

static const struct option options[] = {
    SOURCE_OPTIONS,
    [MCPU] = MCPU_OPTION,
    [MATTR] = MATTR_OPTION,
    [FIX] = {"--fix", NULL, "Write the source again, with the missing waits and s_nops put in", OPTION_PLAIN},
    [REDUNDANT] = {"--redundant", NULL, "Also report waits and s_nops that do nothing", OPTION_PLAIN},
    [STRICT] = {"--strict", NULL, "Also ask for the wait states that only LLVM's compiler leaves", OPTION_PLAIN},
    [JSON] = {"--json", NULL, "Write a line of JSON for each source or code object", OPTION_PLAIN},
    [OUTPUT] = {"-o --output", "FILE", "Write the fixed source or the JSON to FILE", OPTION_JOINED},
    [JOBS] = JOBS_OPTION,
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct checking {
    const struct arguments *arguments;
    ws_assemble_options options;
    uint64_t flags;
    struct binary_work binaries;
    atomic_size_t finding_count;
};

struct one_check {
    struct sources sources;
    const char *name;
    const ws_report *report;
};

static void append_report(void *context)
{
    const struct one_check *one = context;
    write_report_json(one->name, one->report, &one->sources.relay.job->out->text);
}

static void take_report(void *context, const ws_report *report)
{
    struct one_check *one = context;
    one->report = report;
    relay_guard(&one->sources.relay, one->sources.relay.job->out->text.memory, append_report, one);
}

// `source` is NULL for a code object.
static void check_one(struct checking *checking, const ws_file *file, const struct input *source, const struct job *job)
{
    struct one_check one = {{{job}, checking->arguments, source}, file->name};
    ws_assemble_options chosen = options_for_sources(&one.sources, checking->options);
    chosen.name = file->name;
    chosen.on_report = option_given(checking->arguments, JSON) ? take_report : NULL;
    size_t count;
    relay_finish(&one.sources.relay,
                 ws_check(file->data, file->size, &chosen, checking->flags | (source ? 0 : WS_CHECK_BINARY), &count,
                          option_given(checking->arguments, FIX) ? &(ws_buffer){0} : NULL));
    checking->finding_count += count;
    close_included_files(&one.sources);
}

static void check_member(void *context, const struct binary *binary, const struct job *job)
{
    check_one(context, &binary->member->file, NULL, job);
}

static void check_file(void *context, size_t index, const struct job *job)
{
    struct checking *checking = context;
    struct input input;
    if (!input_read(&input, checking->arguments->operands.items[index], job->diagnostics))
        return;
    const ws_file_kind kind = ws_identify(input.bytes.data, input.bytes.size);
    if (kind == WS_FILE_OTHER || kind == WS_FILE_BITCODE)
        check_one(checking, &(ws_file){input.name, input.bytes.data, input.bytes.size}, &input, job);
    else if (option_given(checking->arguments, FIX))
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input.name,
                           "--fix takes a source; `wavesmith dis` gives one");
    else
        for_each_binary_in(&checking->binaries, &input, job);
    input_close(&input);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct checking checking = {.arguments = arguments,
                                .flags = (option_given(arguments, STRICT) ? WS_CHECK_STRICT : 0) |
                                         (option_given(arguments, REDUNDANT) ? WS_CHECK_REDUNDANT : 0),
                                .binaries = {invocation, check_member, &checking}};
    unsigned threads;
    if (!read_source_options(invocation, &checking.options) ||
        !target_from_options(invocation, MCPU, MATTR, &checking.options.target) ||
        !thread_count_from_option(invocation, JOBS, &threads) ||
        !option_number(arguments, LIMIT, 1, PTRDIFF_MAX, invocation->diagnostics,
                       &checking.binaries.options.max_decompressed_size))
        return EXIT_BAD_USAGE;
    if (!arguments->operands.count)
        return USAGE_ERROR(invocation, "no input file; `-` is standard input");
    if (option_given(arguments, FIX) && (arguments->operands.count > 1 || option_given(arguments, JSON)))
        return USAGE_ERROR(invocation, "--fix takes one source, and does not go with --json");
    if (option_given(arguments, OUTPUT) && !option_given(arguments, FIX) && !option_given(arguments, JSON))
        return USAGE_ERROR(invocation, "-o goes with --fix or --json");
    checking.options.attributes = joined_attributes(invocation, MATTR);
    checking.binaries.options.target = checking.options.target;
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, option_value(arguments, OUTPUT),
                          TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    run_jobs(&(struct job){invocation->memory, &text.stream, invocation->diagnostics, threads},
             arguments->operands.count, check_file, &checking);
    return text_output_close(&text) && !checking.finding_count ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command check_command = {
    .name = "check",
    .summary = "Find missing waits, hazards and wrong descriptors",
    .operands = "FILE...",
    .description = "FILE is a source, a code object, an offload bundle, or a library with a HIP fat binary. The exit\n"
                   "status is 1 if there are findings. -Wno-NAME turns a finding off.\n",
    .options = OPTION_TABLE(options),
    .run = run,
};
