// wavesmith info: what each kernel takes, as a table or as JSON; or a kernel's control flow.
#include "base/demangle.h"
#include "base/escape.h"
#include "commands/info_json.h"
#include "commands/kernel_facts.h"
#include "io/json_list.h"
#include "io/terminal.h"
#include "io/text_output.h"

#include <inttypes.h>

enum { OUTPUT, JSON, GRAPH, MCPU, KERNEL, JOBS, LIMIT };

static const struct option options[] = {
    [OUTPUT] = {"-o --output", "FILE", "Write to FILE", OPTION_PLAIN},
    [JSON] = {"--json", NULL, "Write JSON", OPTION_PLAIN},
    [GRAPH] = {"--cfg", "KERNEL", "Write a Graphviz picture of this kernel's control flow", OPTION_PLAIN},
    [MCPU] = CHOOSE_MCPU_OPTION,
    [KERNEL] = KERNEL_OPTION,
    [JOBS] = {"-j --jobs", "N", "Use N threads (default: one for each core, up to 6)", OPTION_JOINED},
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

// Each thread holds a code object's metadata, so the default must not make the memory grow with the cores.
enum { MOST_DEFAULT_THREADS = 6 };

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_GRAPH };

struct report {
    enum format format;
    const char *bold, *faint, *plain; // Escape sequences, or "".
};

#define DETAIL_INDENT "         "

static void write_mix(struct buffer *out, const struct kernel_facts *facts)
{
    buffer_printf(out, DETAIL_INDENT "%" PRIu64 " instruction%s", facts->instruction_count,
                  facts->instruction_count == 1 ? "" : "s");
    const char *separator = ": ";
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        if (facts->mix[i]) {
            buffer_printf(out, "%s%" PRIu64 " %s", separator, facts->mix[i], ws_class_name((ws_class)i));
            separator = ", ";
        }
    }
    if (facts->unknown_words)
        buffer_printf(out, "; unknown words: %" PRIu64, facts->unknown_words);
    buffer_append_char(out, '\n');
}

static void write_arguments(struct buffer *out, const struct kernel_facts *facts)
{
    size_t hidden = 0;
    const char *separator = ": ";
    buffer_printf(out, DETAIL_INDENT "%" PRIu64 " bytes of arguments", facts->kernel->kernarg_size);
    for (size_t i = 0; i < facts->argument_count; i++) {
        const ws_argument *argument = &facts->arguments[i];
        hidden += argument->is_hidden;
        if (argument->is_hidden)
            continue;
        buffer_append_text(out, separator);
        separator = ", ";
        append_printable(out, slice_of_text(argument->type.size ? argument->type : argument->kind));
        if (!argument->type.size)
            buffer_printf(out, "[%" PRIu64 "]", argument->size);
        buffer_fill(out, ' ', argument->name.size != 0);
        append_printable(out, slice_of_text(argument->name));
        buffer_printf(out, " @%" PRIu64, argument->offset);
    }
    if (hidden)
        buffer_printf(out, "%s%zu hidden", separator, hidden);
}

static void write_row(const struct report *report, struct buffer *out, const struct kernel_facts *facts)
{
    const ws_kernel *kernel = facts->kernel;
    buffer_printf(out, "%7zu %5u %5u %5u %6" PRIu64 " %7" PRIu64 "%c %4u %6u/%-2u %-14s %s", kernel->code_size,
                  kernel->vgprs, kernel->agprs, kernel->sgprs, kernel->lds_size, kernel->scratch_size,
                  kernel->has_dynamic_stack ? '+' : ' ', ws_target_wave_size(kernel->target), kernel->waves_per_simd,
                  kernel->max_waves_per_simd, kernel->occupancy_limit, report->bold);
    if (!append_demangled(out, slice_of(kernel->name)))
        append_printable(out, slice_of(kernel->name));
    buffer_printf(out, "%s\n%s", report->plain, report->faint);
    write_mix(out, facts);
    write_arguments(out, facts);
    buffer_printf(out, "%s\n", report->plain);
}

static void write_table(const struct report *report, const struct job *job, const char *name,
                        const ws_code_object *code_object)
{
    struct buffer *out = &job->out->text;
    buffer_append_text(out, report->bold);
    append_printable(out, slice_of(name));
    buffer_printf(out, "%s: %s, %s", report->plain, ws_target_id(ws_code_object_target(code_object)),
                  ws_code_object_is_loadable(code_object) ? "loadable" : "relocatable");
    if (ws_code_object_version(code_object))
        buffer_printf(out, ", code object version %u", ws_code_object_version(code_object));
    size_t count = 0;
    while (ws_code_object_kernel(code_object, count))
        count++;
    buffer_printf(out, ", %zu kernel%s\n", count, count == 1 ? "" : "s");
    const char *heading = "   code VGPRs AGPRs SGPRs    LDS scratch  wave occupancy limited by     kernel\n";
    for (struct kernel_facts facts = {job->memory, code_object}; next_kernel(&facts); heading = "") {
        buffer_append_text(out, heading);
        write_row(report, out, &facts);
        stream_flush_if_full(job->out);
    }
    buffer_append_char(out, '\n');
}

static void report_one(void *context, const struct binary *binary, const struct job *job)
{
    const struct report *report = context;
    const ws_file *file = &binary->member->file;
    if (report->format == FORMAT_GRAPH) {
        finish_call(binary->callbacks, ws_graph(file->data, file->size, &binary->options, NULL));
        return;
    }
    ws_code_object *code_object;
    if (!finish_call(binary->callbacks, ws_code_object_open(file->data, file->size, &binary->options, &code_object)))
        return;
    if (report->format == FORMAT_TABLE)
        write_table(report, job, file->name, code_object);
    else
        write_object_json(job, binary, code_object);
    ws_code_object_free(code_object);
}

static enum exit_status run_info(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct report report = {option_given(arguments, GRAPH)  ? FORMAT_GRAPH
                            : option_given(arguments, JSON) ? FORMAT_JSON
                                                            : FORMAT_TABLE,
                            "", "", ""};
    if (report.format == FORMAT_GRAPH && (option_given(arguments, JSON) || option_given(arguments, KERNEL)))
        return USAGE_ERROR(invocation, "--cfg goes with neither --json nor --kernel");
    const char *const pattern = option_value(arguments, report.format == FORMAT_GRAPH ? GRAPH : KERNEL);
    struct binary_work work = {invocation, report_one, &report,
                               .options = {.flags = WS_NO_DESCRIPTOR_FIELDS, .kernel = pattern}};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    if (!option_given(arguments, JOBS) && work.threads > MOST_DEFAULT_THREADS)
        work.threads = MOST_DEFAULT_THREADS;
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, option_value(arguments, OUTPUT),
                          TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    if (wants_colour(text.output.descriptor))
        report = (struct report){report.format, "\033[1m", "\033[2m", "\033[0m"};
    if (report.format == FORMAT_JSON) {
        struct json_list list;
        buffer_append_text(&text.stream.text, "{\"code_objects\": [");
        json_list_start(&list, &text.stream, invocation->memory);
        for_each_binary(&work, &list.stream);
        json_list_end(&list);
        buffer_append_text(&text.stream.text, "}\n");
    } else {
        for_each_binary(&work, &text.stream);
    }
    return text_output_close(&text) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command info_command = {
    .name = "info",
    .summary = "Show each kernel's size, registers, occupancy, instructions and arguments",
    .operands = "FILE...",
    .description = "FILE is a code object, an offload bundle, or a library or program with a HIP fat binary.\n",
    .options = OPTION_TABLE(options),
    .run = run_info,
};
