// `wavesmith check`: missing waits, hazards and wrong descriptors in sources and code objects.
#include "base/characters.h"
#include "commands/binaries.h"
#include "commands/check_json.h"
#include "commands/check_sarif.h"
#include "io/preprocessor.h"
#include "io/rewrite.h"
#include "io/sources.h"
#include "io/text_output.h"
#include "options/baseline.h"
#include "options/source_options.h"
#include "options/target_options.h"

#include <stdatomic.h>

enum {
    MCPU = SOURCE_OPTION_COUNT,
    MATTR,
    TRIPLE,
    VERSION,
    RELOCATABLE,
    RAW,
    LINKING,
    BUILD_ID,
    BASELINE,
    FIX,
    REDUNDANT,
    STRICT,
    JSON,
    SARIF,
    OUTPUT,
    JOBS,
    LIMIT
};

static const struct option options[] = {
    SOURCE_OPTIONS,
    [MCPU] = MCPU_OPTION,
    [MATTR] = MATTR_OPTION,
    [TRIPLE] = TRIPLE_OPTION,
    [VERSION] = VERSION_OPTION,
    [RELOCATABLE] = {"-c", NULL, "The source is to be linked with others, which may have what it lacks", OPTION_PLAIN},
    [RAW] = {"--raw", NULL, "Take each FILE as the bare bytes of code, unless it is text", OPTION_PLAIN},
    [LINKING] = {"--allow-undefined --bundle", NULL, "Taken as by `as`, with no effect on the findings", OPTION_PLAIN},
    [BUILD_ID] = {"--build-id", "KIND", "The same", OPTION_OPTIONAL_VALUE},
    [BASELINE] = BASELINE_OPTION,
    [FIX] = {"--fix", NULL, "Put the missing waits and s_nops into each source, in place", OPTION_PLAIN},
    [REDUNDANT] = {"--redundant", NULL, "Also report waits and s_nops that do nothing", OPTION_PLAIN},
    [STRICT] = {"--strict", NULL, "Also report what probably does no harm", OPTION_PLAIN},
    [JSON] = {"--json", NULL, "Write a line of JSON for each source or code object", OPTION_PLAIN},
    [SARIF] = {"--sarif", NULL, "Write one log of SARIF 2.1, for code review tools", OPTION_PLAIN},
    [OUTPUT] = {"-o --output", "FILE", "Write the JSON, the SARIF or a fixed copy of the source to FILE",
                OPTION_JOINED},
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
    const char *container; // The file that holds a code object; NULL for a source.
    const ws_report *report;
};

static void append_report(void *context)
{
    const struct one_check *one = context;
    const struct job *job = one->sources.callbacks.job;
    if (option_given(one->sources.arguments, JSON)) {
        write_report_json(one->name, one->report, &job->out->text);
        return;
    }
    write_report_sarif(one->container, one->report, &job->out->text);
    for (size_t i = 0; i < one->report->unchecked_count; i++)
        diagnostics_report(job->diagnostics, SEVERITY_NOTE, one->name, "not checked: %s", one->report->unchecked[i]);
}

static void take_report(void *context, const ws_report *report)
{
    struct one_check *one = context;
    one->report = report;
    guard_callback(&one->sources.callbacks, one->sources.callbacks.job->out->text.memory, append_report, one);
}

static bool writes_report(const struct arguments *arguments)
{
    return option_given(arguments, JSON) || option_given(arguments, SARIF);
}

// `as --raw` makes bare code of a source, so the option may come with one.
static bool is_raw(const struct checking *checking, const struct input *input)
{
    return option_given(checking->arguments, RAW) && !has_lines_of_text(input->bytes);
}

// `source` is NULL for a code object in `container`. Without `fixed`, a fixed source goes to the job's stream. False
// after errors.
static bool check_one(const struct checking *checking, const ws_file *file, const struct input *source,
                      const char *container, const struct job *job, size_t *finding_count, ws_buffer *fixed)
{
    struct one_check one = {{{job}, checking->arguments, source, source != NULL}, file->name, container};
    ws_assemble_options chosen = options_for_sources(&one.sources, checking->options);
    chosen.name = file->name;
    chosen.on_report = writes_report(checking->arguments) ? take_report : NULL;
    chosen.on_write = fixed ? NULL : chosen.on_write;
    const uint64_t kind = !source ? WS_CHECK_BINARY : is_raw(checking, source) ? WS_CHECK_RAW : 0;
    ws_buffer unused;
    const ws_status status = ws_check(file->data, file->size, &chosen, checking->flags | kind, finding_count,
                                      !option_given(checking->arguments, FIX) ? NULL
                                      : fixed                                 ? fixed
                                                                              : &unused);
    const bool is_done = finish_call(&one.sources.callbacks, status) && sources_were_steady(&one.sources);
    close_included_files(&one.sources);
    return is_done;
}

static void check_member(void *context, const struct binary *binary, const struct job *job)
{
    struct checking *checking = context;
    size_t count;
    check_one(checking, &binary->member->file, NULL, binary->file, job, &count, NULL);
    checking->finding_count += count;
}

static bool check_source(const struct checking *checking, const struct input *input, const struct job *job,
                         size_t *finding_count, ws_buffer *fixed)
{
    return check_one(checking, &(ws_file){input->name, input->bytes.data, input->bytes.size}, input, NULL, job,
                     finding_count, fixed);
}

// The first run is silent, so that what is reported has the line numbers of the file as it is left.
static void fix_in_place(const struct checking *checking, struct input *input, const struct job *job,
                         size_t *finding_count)
{
    const struct job silent = {job->memory, job->out, &(struct diagnostics){0}};
    ws_buffer fixed = {0};
    const bool has_changes =
        check_source(checking, input, &silent, finding_count, &fixed) && fixed.size != input->bytes.size;
    const bool is_rewritten =
        has_changes && replace_input(input, (struct slice){fixed.data, fixed.size}, job->diagnostics);
    ws_buffer_free(&fixed);
    if (is_rewritten) {
        diagnostics_report(job->diagnostics, SEVERITY_NOTE, input->name, "rewritten, with what was missing put in");
        input_close(input);
    }
    if (has_changes && (!is_rewritten || !input_read(input, input->name, job->diagnostics)))
        return;
    if (check_source(checking, input, job, finding_count, &fixed) && fixed.size != input->bytes.size)
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input->name, "more is missing now: run --fix again");
    ws_buffer_free(&fixed);
}

static void check_file(void *context, size_t index, const struct job *job)
{
    struct checking *checking = context;
    const bool fixes = option_given(checking->arguments, FIX);
    struct input input;
    if (!input_read(&input, checking->arguments->operands.items[index], job->diagnostics))
        return;
    const ws_file_kind kind = ws_identify(input.bytes.data, input.bytes.size);
    const bool is_source = kind == WS_FILE_OTHER || kind == WS_FILE_BITCODE;
    if (is_source && !needs_no_preprocessor(&input, job->diagnostics)) {
        input_close(&input);
        return;
    }
    size_t count = 0;
    if ((!is_source || is_raw(checking, &input)) && fixes)
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input.name,
                           "--fix takes a source; `wavesmith dis` gives one");
    else if (!is_source)
        for_each_binary_in(&checking->binaries, &input, job);
    else if (fixes && !option_given(checking->arguments, OUTPUT) && !input.is_standard && S_ISREG(input.file.st_mode))
        fix_in_place(checking, &input, job, &count);
    else
        check_source(checking, &input, job, &count, NULL);
    checking->finding_count += count;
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
    if (!read_source_options(invocation, &checking.options) || !read_triple(invocation, TRIPLE, &checking.options) ||
        !read_code_object_version(invocation, VERSION, &checking.options) ||
        !target_from_options(invocation, MCPU, MATTR, &checking.options.target) ||
        !thread_count_from_option(invocation, JOBS, &threads) ||
        !option_number(arguments, LIMIT, 1, PTRDIFF_MAX, invocation->diagnostics,
                       &checking.binaries.options.max_decompressed_size))
        return EXIT_BAD_USAGE;
    if (!arguments->operands.count)
        return USAGE_ERROR(invocation, "no input file; `-` is standard input");
    if (option_given(arguments, FIX) + option_given(arguments, JSON) + option_given(arguments, SARIF) > 1)
        return USAGE_ERROR(invocation, "--fix, --json and --sarif each exclude the other two");
    if (option_given(arguments, FIX) && option_given(arguments, OUTPUT) && arguments->operands.count > 1)
        return USAGE_ERROR(invocation, "--fix with -o takes one source");
    if (option_given(arguments, OUTPUT) && !option_given(arguments, FIX) && !writes_report(arguments))
        return USAGE_ERROR(invocation, "-o goes with --fix, --json or --sarif");
    if (!read_baseline(invocation, BASELINE, &checking.options))
        return EXIT_BAD_INPUT;
    if (option_given(arguments, RELOCATABLE))
        checking.options.output = WS_OUTPUT_RELOCATABLE;
    checking.options.attributes = joined_attributes(invocation, MATTR);
    checking.binaries.options.target = checking.options.target;
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, option_value(arguments, OUTPUT),
                          TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    struct json_list results;
    const bool is_sarif = option_given(arguments, SARIF);
    if (is_sarif)
        start_sarif(&results, &text.stream, invocation->memory);
    run_jobs(
        &(struct job){invocation->memory, is_sarif ? &results.stream : &text.stream, invocation->diagnostics, threads},
        arguments->operands.count, check_file, &checking);
    if (is_sarif)
        end_sarif(&results);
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
