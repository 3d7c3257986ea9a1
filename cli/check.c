// `wavesmith check`: missing waits, hazards and wrong descriptors in sources and code objects.
#include "base/escape.h"
#include "binaries.h"
#include "check/inspection.h"
#include "source_options.h"
#include "target_options.h"
#include "text_output.h"

#include <jansson.h>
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
    struct assemble_options assemble;
    uint64_t wanted, decompressed_limit;
    atomic_size_t finding_count;
};

struct container_checking {
    struct checking *checking;
    const struct job *job;
    struct container container;
    const struct container_member *members;
};

// JSON cannot say bytes that are not UTF-8, so those are given as a terminal would show them.
static json_t *text_json(struct memory *memory, struct slice text)
{
    json_t *string = text.data ? json_stringn(text.data, text.size) : json_null();
    return string ? string : json_string(printable(memory, text));
}

static json_t *line_json(struct memory *memory, const struct diagnostic *place)
{
    return json_pack("{so sI sI so}", "file", text_json(memory, slice_of(place->file)), "line", (json_int_t)place->line,
                     "column", (json_int_t)(place->line ? place->column : 0), "text",
                     text_json(memory, place->source_line));
}

static json_t *site_json(const struct inspection *inspection, struct site site)
{
    struct memory *memory = inspection->findings.memory;
    struct diagnostic place;
    describe_site(inspection, site, &place);
    json_t *json = line_json(memory, &place);
    const struct function *function = function_at(&inspection->code, site.place);
    const struct object_symbol *symbol = function ? function->symbol : site.symbol;
    json_object_set_new(json, "symbol", text_json(memory, symbol ? symbol->name : (struct slice){0}));
    json_object_set_new(json, "offset",
                        json_integer((json_int_t)(site.place.offset - (function && symbol ? symbol->value : 0))));
    json_t *chain = json_array();
    const struct origin *origin = origin_at(inspection, site.place);
    for (struct location location = origin ? location_parent(origin->location) : (struct location){0}; location.source;
         location = location_parent(location)) {
        location_describe(location, &place);
        json_array_append_new(chain, line_json(memory, &place));
    }
    json_object_set_new(json, "chain", chain);
    return json;
}

static int append_json(const char *data, size_t size, void *out)
{
    buffer_append(out, data, size);
    return 0;
}

static void write_json(const struct inspection *inspection, struct buffer *out)
{
    json_t *findings = json_array();
    json_t *unchecked = json_array();
    for (size_t i = 0; i < inspection->findings.list.count; i++) {
        const struct finding *finding = &inspection->findings.list.items[i];
        char name[FINDING_NAME_CAPACITY];
        json_array_append_new(findings, json_pack("{ss so so so? ss?}", "name", finding_name(finding->kind, name),
                                                  "message", text_json(out->memory, slice_of(finding->message)), "site",
                                                  site_json(inspection, finding->site), "cause",
                                                  finding->cause_message ? site_json(inspection, finding->cause) : NULL,
                                                  "fix", finding->fix));
    }
    FOR_ROWS (unchecked, row)
        if (is_unchecked(&inspection->code, row))
            json_array_append_new(unchecked, json_string(row->what));
    json_t *all = json_pack("{so so so}", "file", text_json(out->memory, slice_of(inspection->name)), "unchecked",
                            unchecked, "findings", findings);
    const bool is_written = all && json_dump_callback(all, append_json, out, JSON_ENSURE_ASCII) == 0;
    json_decref(all);
    if (!is_written)
        memory_fail(out->memory);
    buffer_append_char(out, '\n');
}

static void conclude(struct checking *checking, struct inspection *inspection, const struct job *job)
{
    checking->finding_count += inspection->findings.list.count;
    if (option_given(checking->arguments, JSON)) {
        write_json(inspection, &job->out->text);
    } else {
        report_findings(inspection, job->diagnostics);
        report_unchecked(inspection, job->diagnostics);
    }
}

static void check_member(void *context, size_t index, const struct job *job)
{
    const struct container_checking *file = context;
    struct inspection inspection;
    inspection_init(&inspection, job->memory, member_name(job->memory, &file->container, &file->members[index]),
                    file->checking->wanted);
    if (inspect_binary(&inspection, file->members[index].bytes, file->checking->assemble.target, job->diagnostics))
        conclude(file->checking, &inspection, job);
}

static bool check_members(void *context, const struct container_member *members, size_t count)
{
    struct container_checking *file = context;
    file->members = members;
    run_jobs(file->job, count, check_member, file);
    return true;
}

static void check_source(struct checking *checking, const struct input *input, const struct job *job)
{
    struct file_finder finder = {.memory = job->memory, .arguments = checking->arguments};
    struct assemble_options assemble = checking->assemble;
    const struct source_file file = source_file_of(input);
    struct inspection inspection;
    assemble.includes = include_reader_of(&finder);
    inspection_init(&inspection, job->memory, input->name, checking->wanted);
    if (inspect_source(&inspection, &file, &assemble, job->diagnostics)) {
        if (option_given(checking->arguments, FIX))
            fix_source(&inspection, file.text, &job->out->text);
        conclude(checking, &inspection, job);
    }
    for (size_t i = 0; i < finder.files.count; i++)
        input_close(finder.files.items[i]);
}

static void check_file(void *context, size_t index, const struct job *job)
{
    struct checking *checking = context;
    struct input input;
    if (!input_read(&input, checking->arguments->operands.items[index], job->diagnostics))
        return;
    struct container_checking file = {checking, job, {input.name, input.bytes, checking->decompressed_limit}, NULL};
    if (!elf_has_magic(input.bytes) && !slice_starts_with(input.bytes, BUNDLE_MAGIC) &&
        !slice_starts_with(input.bytes, COMPRESSED_BUNDLE_MAGIC))
        check_source(checking, &input, job);
    else if (option_given(checking->arguments, FIX))
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input.name,
                           "--fix takes a source; `wavesmith dis` gives one");
    else
        select_members(&file.container,
                       &(struct selection){.target = checking->assemble.target, .code_objects_only = true}, job->memory,
                       job->diagnostics, check_members, &file);
    input_close(&input);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct checking checking = {arguments,
                                {.os_abi = OS_ABI_HSA, .lenient = true, .named_warnings = true},
                                .decompressed_limit = DEFAULT_DECOMPRESSED_LIMIT};
    struct target target;
    unsigned threads;
    if (!read_source_options(invocation, &checking.assemble) ||
        !target_from_options(invocation, MCPU, MATTR, &target) ||
        !thread_count_from_option(invocation, JOBS, &threads) ||
        !option_number(arguments, LIMIT, 1, PTRDIFF_MAX, invocation->diagnostics, &checking.decompressed_limit))
        return EXIT_BAD_USAGE;
    if (!arguments->operands.count)
        return USAGE_ERROR(invocation, "no input file; `-` is standard input");
    if (option_given(arguments, FIX) && (arguments->operands.count > 1 || option_given(arguments, JSON)))
        return USAGE_ERROR(invocation, "--fix takes one source, and does not go with --json");
    if (option_given(arguments, OUTPUT) && !option_given(arguments, FIX) && !option_given(arguments, JSON))
        return USAGE_ERROR(invocation, "-o goes with --fix or --json");
    checking.assemble.target = target.processor ? &target : NULL;
    checking.assemble.attributes = slice_of(joined_attributes(invocation, MATTR));
    checking.wanted = without_silenced(DEFAULT_FINDINGS | (option_given(arguments, STRICT) ? STRICT_FINDINGS : 0) |
                                           (option_given(arguments, REDUNDANT) ? REDUNDANCY_FINDINGS : 0),
                                       &checking.assemble);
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
