// wavesmith info: what each kernel takes, as a table or as JSON; or a kernel's control flow.
#include "base/escape.h"
#include "dis/demangle.h"
#include "dis/graph.h"
#include "info_json.h"
#include "isa/generated_tables.h"
#include "terminal.h"
#include "text_output.h"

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
    const struct target *target;
    const char *bold, *faint, *plain; // Escape sequences, or "".
};

#define DETAIL_INDENT "         "

static void write_mix(struct buffer *out, const struct instruction_mix *mix)
{
    buffer_printf(out, DETAIL_INDENT "%" PRIu64 " instruction%s", mix->total, mix->total == 1 ? "" : "s");
    const char *separator = ": ";
    for (size_t i = 0; i < INSTRUCTION_CLASS_COUNT; i++) {
        if (mix->by_class[i]) {
            buffer_printf(out, "%s%" PRIu64 " %s", separator, mix->by_class[i], instruction_class_names[i]);
            separator = ", ";
        }
    }
    if (mix->unknown)
        buffer_printf(out, "; unknown words: %" PRIu64, mix->unknown);
    buffer_append_char(out, '\n');
}

static void write_arguments(struct buffer *out, const struct kernel_info *info)
{
    size_t hidden = 0;
    const char *separator = ": ";
    buffer_printf(out, DETAIL_INDENT "%" PRIu64 " bytes of arguments", info->kernarg_size);
    for (size_t i = 0; i < info->arguments.count; i++) {
        const struct kernel_argument *argument = &info->arguments.items[i];
        hidden += argument->is_hidden;
        if (argument->is_hidden)
            continue;
        buffer_append_text(out, separator);
        separator = ", ";
        append_printable(out, argument->type.size ? argument->type : argument->kind);
        if (!argument->type.size)
            buffer_printf(out, "[%" PRIu64 "]", argument->size);
        buffer_fill(out, ' ', argument->name.size != 0);
        append_printable(out, argument->name);
        buffer_printf(out, " @%" PRIu64, argument->offset);
    }
    if (hidden)
        buffer_printf(out, "%s%zu hidden", separator, hidden);
}

static void write_row(const struct report *report, struct buffer *out, const struct code_object *code,
                      const struct kernel_info *info)
{
    buffer_printf(
        out, "%7" PRIu64 " %5" PRIu64 " %5" PRIu64 " %5" PRIu64 " %6" PRIu64 " %7" PRIu64 "%c %4d %6u/%-2u %-14s %s",
        info->code_size, info->vgprs, info->agprs, info->sgprs, info->demands.lds_size, info->scratch_size,
        info->uses_dynamic_stack ? '+' : ' ', info->kernel->wave64 ? 64 : 32, info->occupancy.waves,
        info->occupancy.most_waves, occupancy_limit_name(info->occupancy.limit), report->bold);
    if (!append_demangled(out, info->kernel->name))
        append_printable(out, info->kernel->name);
    buffer_printf(out, "%s\n%s", report->plain, report->faint);
    struct instruction_mix mix;
    count_instructions(code, info, &mix);
    write_mix(out, &mix);
    write_arguments(out, info);
    buffer_printf(out, "%s\n", report->plain);
}

static void write_table(const struct report *report, const struct job *job, const struct binary *binary,
                        const struct code_object *code, const struct kernel_info *kernels, size_t count)
{
    struct buffer *out = &job->out->text;
    char id[TARGET_ID_CAPACITY];
    buffer_append_text(out, report->bold);
    append_printable(out, slice_of(binary->name));
    buffer_printf(out, "%s: %s, %s", report->plain, target_id(&code->target, id),
                  code->is_linked ? "loadable" : "relocatable");
    if (identity_version(code->object.identity))
        buffer_printf(out, ", code object version %u", identity_version(code->object.identity));
    buffer_printf(out, ", %zu kernel%s\n", code->kernels.count, code->kernels.count == 1 ? "" : "s");
    if (count)
        buffer_append_text(out, "   code VGPRs AGPRs SGPRs    LDS scratch  wave occupancy limited by     kernel\n");
    for (size_t i = 0; i < count; i++) {
        write_row(report, out, code, &kernels[i]);
        stream_flush_if_full(job->out);
    }
    buffer_append_char(out, '\n');
}

static void report_one(void *context, const struct binary *binary, const struct job *job)
{
    const struct report *report = context;
    struct elf_file elf;
    struct code_object code;
    if (!elf_open(&elf, job->memory, job->diagnostics, binary->name, binary->member->bytes) ||
        !code_object_read(&elf, report->target, &code))
        return;
    const struct metadata *metadata;
    struct kernel_info *kernels = read_kernel_info(&elf, &code, &metadata);
    if (!kernels)
        return;
    size_t count = 0;
    for (size_t i = 0; i < code.kernels.count; i++)
        if (kernel_matches(job->memory, binary->kernels, code.kernels.items[i].name))
            kernels[count++] = kernels[i];
    if (report->format == FORMAT_TABLE)
        write_table(report, job, binary, &code, kernels, count);
    else if (report->format == FORMAT_JSON)
        write_object_json(job, binary, &code, kernels, count);
    for (size_t i = 0; report->format == FORMAT_GRAPH && i < count; i++)
        write_flow_graph(job, &code, kernels[i].kernel);
}

static enum exit_status run_info(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct report report = {option_given(arguments, GRAPH)  ? FORMAT_GRAPH
                            : option_given(arguments, JSON) ? FORMAT_JSON
                                                            : FORMAT_TABLE,
                            NULL, "", "", ""};
    if (report.format == FORMAT_GRAPH && (option_given(arguments, JSON) || option_given(arguments, KERNEL)))
        return USAGE_ERROR(invocation, "--cfg goes with neither --json nor --kernel");
    const char *const pattern = option_value(arguments, report.format == FORMAT_GRAPH ? GRAPH : KERNEL);
    struct binary_work work = {invocation, report_one, &report,
                               .selection = {.kernels.text = pattern, .code_objects_only = true}};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    if (!option_given(arguments, JOBS) && work.threads > MOST_DEFAULT_THREADS)
        work.threads = MOST_DEFAULT_THREADS;
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, option_value(arguments, OUTPUT),
                          TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    if (wants_colour(text.output.descriptor))
        report = (struct report){report.format, NULL, "\033[1m", "\033[2m", "\033[0m"};
    report.target = work.selection.target;
    if (report.format == FORMAT_JSON) {
        struct json_list list;
        json_list_start(&list, &text.stream, invocation->memory);
        for_each_binary(&work, &list.stream);
        json_list_end(&list);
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
