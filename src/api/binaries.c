// A code object to text: a source, a listing or a graph.
#include "api/call.h"
#include "dis/objdump/dump.h"
#include "dis/source/source.h"
#include "info/graph.h"

struct reading {
    struct call call;
    ws_read_options options;
    struct slice bytes;
    struct job job;
};

static ws_status start(struct reading *reading, const void *bytes, size_t size, const ws_read_options *options)
{
    struct call *call = &reading->call;
    const ws_status status = start_reading(call, options, &reading->options);
    reading->bytes = (struct slice){bytes, size};
    reading->job = call_job(call, reading->options.thread_count);
    return status;
}

static bool open_elf(struct reading *reading, struct elf_file *elf)
{
    return elf_open(elf, reading->job.memory, reading->job.diagnostics, reading->options.name, reading->bytes);
}

static void write_source(void *context)
{
    struct reading *reading = context;
    const ws_read_options *given = &reading->options;
    const struct source_options options = {.target = inner_target(given->target),
                                           .attributes = slice_or_empty(given->attributes),
                                           .kernel = given->kernel,
                                           .llvm_syntax = given->flags & WS_LLVM_SYNTAX,
                                           .has_comments = !(given->flags & WS_NO_COMMENTS)};
    struct elf_file elf;
    if (given->flags & WS_RAW_CODE)
        disassemble_bytes(&reading->job, reading->bytes, &options);
    else if (open_elf(reading, &elf))
        disassemble_object(&reading->job, &elf, &options);
}

ws_status ws_disassemble(const void *bytes, size_t size, const ws_read_options *options, ws_buffer *source)
{
    struct reading reading;
    ws_status status = start(&reading, bytes, size, options);
    if (status == WS_OK && (reading.options.flags & WS_RAW_CODE) && !reading.options.target)
        status = call_refuse(&reading.call, "bare code names no processor, so it needs a target");
    return call_complete(&reading.call, status, write_source, source);
}

static struct name_list name_list_of(struct memory *memory, const char *const *names, size_t count)
{
    struct slice *slices = MEMORY_ARRAY(memory, struct slice, count);
    for (size_t i = 0; i < count; i++)
        slices[i] = slice_of(names[i]);
    return (struct name_list){slices, count};
}

static bool lacks_all_sections(const struct elf_file *elf, const ws_read_options *options)
{
    for (size_t i = 0; i < options->section_count; i++)
        if (elf_section_named(elf, options->sections[i]))
            return false;
    return options->section_count;
}

static bool read_source(void *context, const char *path, struct slice *text)
{
    struct reading *reading = context;
    ws_file file = {.name = path};
    if (!reading->options.on_include(reading->call.context, path, reading->options.name, &file))
        return false;
    *text = (struct slice){slice_copy(&reading->call.memory, (struct slice){file.data, file.size}), file.size};
    return true;
}

static void write_dump(void *context)
{
    struct reading *reading = context;
    const ws_read_options *given = &reading->options;
    struct elf_file elf;
    if (!open_elf(reading, &elf))
        return;
    if (lacks_all_sections(&elf, given))
        diagnostics_send(elf.diagnostics, &(struct diagnostic){SEVERITY_WARNING, "missing-section",
                                                               "has none of the chosen sections", given->name});
    const struct dump_options options = {
        .section_headers = given->flags & WS_DUMP_SECTIONS,
        .symbols = given->flags & WS_DUMP_SYMBOLS,
        .relocations = given->flags & WS_DUMP_RELOCATIONS,
        .code =
            given->flags & (WS_DUMP_CODE | WS_DUMP_ALL_AS_CODE | WS_DUMP_LINES | WS_DUMP_SOURCE) || given->symbol_count,
        .contents = given->flags & WS_DUMP_CONTENTS,
        .line_numbers = given->flags & WS_DUMP_LINES,
        .source_text = given->flags & WS_DUMP_SOURCE,
        .sources = {given->on_include ? read_source : NULL, reading},
        .start_address = given->start_address,
        .stop_address = given->stop_address ? given->stop_address : UINT64_MAX,
        .all_sections = given->flags & WS_DUMP_ALL_AS_CODE,
        .symbolize_operands = given->flags & WS_DUMP_LABELS,
        .show_zeros = given->flags & WS_DUMP_ZEROS,
        .demangle = given->flags & WS_DUMP_DEMANGLED,
        .hides_addresses = given->flags & WS_DUMP_NO_ADDRESSES,
        .sections = name_list_of(elf.memory, given->sections, given->section_count),
        .code_symbols = name_list_of(elf.memory, given->symbols, given->symbol_count),
        .target = inner_target(given->target),
        .attributes = slice_or_empty(given->attributes),
    };
    dump_file(&reading->job, &elf, &options);
}

ws_status ws_dump(const void *bytes, size_t size, const ws_read_options *options, ws_buffer *text)
{
    struct reading reading;
    return call_complete(&reading.call, start(&reading, bytes, size, options), write_dump, text);
}

static void write_graphs(void *context)
{
    struct reading *reading = context;
    struct elf_file elf;
    struct code_object code;
    if (!open_elf(reading, &elf) || !code_object_read(&elf, inner_target(reading->options.target), &code))
        return;
    const struct kernel_pattern pattern = kernel_pattern_in(&code, reading->options.kernel);
    if (pattern.text && !any_kernel_matches(elf.memory, &pattern, &code))
        elf_error(&elf, "no kernel matches '%s'", pattern.text);
    for (size_t i = 0; i < code.kernels.count && !reading->call.out.failed; i++)
        if (kernel_matches(elf.memory, &pattern, code.kernels.items[i].name))
            write_flow_graph(&reading->job, &code, &code.kernels.items[i]);
}

ws_status ws_graph(const void *bytes, size_t size, const ws_read_options *options, ws_buffer *text)
{
    struct reading reading;
    return call_complete(&reading.call, start(&reading, bytes, size, options), write_graphs, text);
}
