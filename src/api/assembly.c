#include "api/assembly.h"

#include "base/scan.h"
#include "object/identity.h"

_Static_assert((int)WS_PADDING > SCAN_PADDING, "callers keep no larger promise");
_Static_assert((int)WS_OLDEST_CODE_OBJECT_VERSION == CODE_OBJECT_OLDEST &&
                   (int)WS_NEWEST_CODE_OBJECT_VERSION == CODE_OBJECT_NEWEST &&
                   (int)WS_DEEPEST_EXPRESSION == DEEPEST_EXPRESSION,
               "the header states these");

static bool is_absent_or_within(uint64_t value, uint64_t least, uint64_t most)
{
    return !value || (value >= least && value <= most);
}

ws_status start_assembly(struct assembly *assembly, const ws_file *inputs, const ws_assemble_options *options)
{
    ws_assemble_options *ours = &assembly->options;
    struct call *call = &assembly->call;
    const bool is_known = copy_options(options, ours, sizeof *ours);
    call_init(call, ours->on_diagnostic, ours->on_write, ours->context);
    call_keep_first_error(call, ours->first_error);
    ours->name = ours->name ? ours->name : "<source>";
    assembly->inputs = inputs;
    assembly->reason = (struct buffer){.memory = &call->memory};
    assembly->assemble.os_abi = OS_ABI_HSA;
    if (!is_known || (size_t)ours->output > WS_OUTPUT_LISTING || ours->build_id_kind > WS_BUILD_ID_UUID ||
        has_flag_after(ours->flags, WS_LIST_HEX))
        return call_refuse(call, UNKNOWN_OPTIONS);
    if (!is_absent_or_within(ours->code_object_version, CODE_OBJECT_OLDEST, CODE_OBJECT_NEWEST))
        return call_refuse(call, "there is no such code object version");
    if (!is_absent_or_within(ours->dwarf_version, 2, 5))
        return call_refuse(call, "there is no such DWARF version");
    if (ours->triple && !triple_parse(slice_of(ours->triple), &assembly->assemble.os_abi))
        return call_refuse(call, "the triple is not for amdgcn");
    return WS_OK;
}

static struct source_file source_file_of(const struct assembly *assembly, const ws_file *file, const char *default_name)
{
    return (struct source_file){.name = file->name ? file->name : default_name,
                                .text = {file->size ? file->data : "", file->size},
                                .padded = assembly->options.flags & WS_IN_PLACE && file->size};
}

static struct source_file with_padding(struct memory *memory, struct source_file file)
{
    if (file.padded)
        return file;
    char *copy = memory_alloc(memory, file.text.size + 1 + SCAN_PADDING, 1);
    memcpy(copy, file.text.data, file.text.size);
    return (struct source_file){.name = file.name, .text = {copy, file.text.size}, .padded = true};
}

struct progress {
    const struct assembly *assembly;
    size_t input;
};

static void report_progress(const void *context, struct slice passed)
{
    const struct progress *progress = context;
    const struct assembly *assembly = progress->assembly;
    const size_t start = (size_t)(passed.data - (const char *)assembly->inputs[progress->input].data);
    assembly->options.on_progress(assembly->call.context, progress->input, start, start + passed.size);
}

struct source_file input_file(struct assembly *assembly, size_t index)
{
    struct source_file file = source_file_of(assembly, &assembly->inputs[index], assembly->options.name);
    if (assembly->options.on_progress) {
        struct progress *progress = MEMORY_NEW(&assembly->call.memory, struct progress);
        *progress = (struct progress){assembly, index};
        file.passed = report_progress;
        file.passed_context = progress;
    }
    return file;
}

struct source_file padded_input(struct assembly *assembly, size_t index)
{
    return with_padding(&assembly->call.memory, input_file(assembly, index));
}

static const char *read_include(void *context, const char *path, const char *from, struct source_file *out)
{
    struct assembly *assembly = context;
    ws_file file = {.name = path};
    if (assembly->options.on_include(assembly->call.context, path, from, &file)) {
        struct memory *memory = &assembly->call.memory;
        *out = with_padding(memory, source_file_of(assembly, &file, path));
        out->name = slice_copy(memory, slice_of(out->name));
        return NULL;
    }
    if (!file.data || !file.size)
        return "the include callback did not find it";
    assembly->reason.size = 0;
    buffer_append(&assembly->reason, file.data, file.size);
    return buffer_text(&assembly->reason);
}

static const struct definition *convert_definitions(struct memory *memory, const ws_assemble_options *options)
{
    struct definition *definitions = MEMORY_ARRAY(memory, struct definition, options->definition_count);
    for (size_t i = 0; i < options->definition_count; i++)
        definitions[i] = (struct definition){slice_of(options->definitions[i].name), options->definitions[i].value};
    return definitions;
}

void convert_options(struct assembly *assembly)
{
    const ws_assemble_options *given = &assembly->options;
    if (given->baseline) {
        struct source_file *old = MEMORY_NEW(&assembly->call.memory, struct source_file);
        *old = source_file_of(assembly, given->baseline, "<baseline>");
        old->padded = false;
        assembly->baseline = old;
    }
    assembly->assemble = (struct assemble_options){
        .target = inner_target(given->target),
        .attributes = slice_or_empty(given->attributes),
        .os_abi = assembly->assemble.os_abi,
        .code_object_version = given->code_object_version,
        .allow_truncation = given->flags & WS_ALLOW_TRUNCATION,
        .lenient = !(given->flags & WS_LIKE_LLVM),
        .named_warnings = !(given->flags & WS_NO_NAMED_WARNINGS),
        .silenced_warnings = given->silenced_warnings,
        .silenced_warning_count = given->silenced_warning_count,
        .definitions = convert_definitions(&assembly->call.memory, given),
        .definition_count = given->definition_count,
        .includes = {given->on_include ? read_include : NULL, assembly},
        .limits = {.expression_depth = given->max_expression_depth,
                   .macro_depth = given->max_macro_depth,
                   .include_depth = given->max_include_depth,
                   .expansion_size = given->max_expansion_size,
                   .section_size = given->max_section_size,
                   .alignment = given->max_alignment,
                   .errors = given->max_errors},
        .debug_lines = given->flags & WS_DEBUG_LINES,
        .dwarf_version = (unsigned)given->dwarf_version,
        .debug_directory = given->debug_directory,
        .show_encoding = given->flags & WS_LIST_ENCODINGS,
    };
}
