// The calls that take a source: to a code object, or to the checker's findings.
#include "api/call.h"
#include "asm/build.h"
#include "base/scan.h"
#include "check/inspection.h"

#include <stdlib.h>

struct assembly {
    struct call call;
    ws_assemble_options options;
    struct slice source;
    ws_buffer *output;
    uint64_t wanted_findings;
    size_t finding_count;
};

static const enum output_kind output_kinds[] = {
    [WS_OUTPUT_LOADABLE] = OUTPUT_LOADABLE,
    [WS_OUTPUT_RELOCATABLE] = OUTPUT_RELOCATABLE,
    [WS_OUTPUT_RAW] = OUTPUT_RAW,
};

static const char *read_include(void *context, const char *path, const char *from, struct source_file *out)
{
    struct assembly *assembly = context;
    struct memory *memory = &assembly->call.memory;
    ws_file file = {.name = path};
    if (!assembly->options.on_include(assembly->call.context, path, from, &file))
        return "the include callback did not find it";
    char *text = memory_alloc(memory, file.size + 1 + SCAN_PADDING, 1);
    if (file.size)
        memcpy(text, file.data, file.size);
    *out = (struct source_file){
        .name = slice_copy(memory, slice_of(file.name ? file.name : path)), .text = {text, file.size}, .padded = true};
    return NULL;
}

static const struct definition *convert_definitions(struct memory *memory, const ws_assemble_options *options)
{
    struct definition *definitions = MEMORY_ARRAY(memory, struct definition, options->definition_count);
    for (size_t i = 0; i < options->definition_count; i++)
        definitions[i] = (struct definition){slice_of(options->definitions[i].name), options->definitions[i].value};
    return definitions;
}

// The same defaults as `wavesmith as` has.
static struct build_options convert_options(struct assembly *assembly)
{
    const ws_assemble_options *given = &assembly->options;
    return (struct build_options){
        .kind = output_kinds[given->output],
        .assembler = assemble_with_warnings,
        .assemble = {.target = given->target ? &given->target->target : NULL,
                     .attributes = slice_of(given->attributes ? given->attributes : ""),
                     .os_abi = OS_ABI_HSA,
                     .code_object_version = given->code_object_version,
                     .allow_truncation = given->flags & WS_ALLOW_TRUNCATION,
                     .lenient = true,
                     .named_warnings = true,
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
                     .debug_lines = given->flags & WS_DEBUG_LINES},
        .link = {.undefined = given->flags & WS_ALLOW_UNDEFINED ? UNDEFINED_ALWAYS : UNDEFINED_IF_DECLARED},
    };
}

static void hand_over(struct assembly *assembly, const struct image *image)
{
    char *bytes = malloc(image->size + 1);
    if (!bytes)
        memory_fail(&assembly->call.memory);
    image_copy(image, bytes);
    bytes[image->size] = '\0';
    *assembly->output = (ws_buffer){bytes, image->size};
}

static void build(void *context)
{
    struct assembly *assembly = context;
    struct call *call = &assembly->call;
    struct buffer printed = {.memory = &call->memory};
    struct build_options options = convert_options(assembly);
    options.assemble.printed = &printed;
    const struct source_file file = {.name = assembly->options.name ? assembly->options.name : "<source>",
                                     .text = assembly->source};
    struct image image = {.memory = &call->memory};
    const bool is_built = build_output(&file, 1, &options, &call->diagnostics, &image);
    if (printed.size && call->on_diagnostic)
        call->on_diagnostic(call->context,
                            &(ws_diagnostic){.severity = WS_SEVERITY_PRINT, .message = buffer_text(&printed)});
    if (!is_built || call->diagnostics.error_count)
        return;

    hand_over(assembly, &image);
}

static void check(void *context)
{
    struct assembly *assembly = context;
    struct call *call = &assembly->call;
    const struct assemble_options options = convert_options(assembly).assemble;
    struct inspection inspection;
    inspection_init(&inspection, &call->memory, assembly->options.name ? assembly->options.name : "<source>",
                    without_silenced(assembly->wanted_findings, &options));
    if (elf_has_magic(assembly->source)) {
        if (!inspect_binary(&inspection, assembly->source, options.target, &call->diagnostics))
            return;
    } else {
        char *text = memory_alloc(&call->memory, assembly->source.size + 1 + SCAN_PADDING, 1);
        memcpy(text, assembly->source.data, assembly->source.size);
        const struct source_file file = {
            .name = inspection.name, .text = {text, assembly->source.size}, .padded = true};
        if (!inspect_source(&inspection, &file, &options, &call->diagnostics))
            return;
        if (assembly->output) {
            struct buffer fixed = {.memory = &call->memory};
            struct image image = {.memory = &call->memory};
            fix_source(&inspection, file.text, &fixed);
            image_append(&image, fixed.data, fixed.size);
            hand_over(assembly, &image);
        }
    }
    report_findings(&inspection, &call->diagnostics);
    report_unchecked(&inspection, &call->diagnostics);
    assembly->finding_count = inspection.findings.list.count;
}

static ws_status start_assembly(struct assembly *assembly, const ws_assemble_options *options)
{
    const ws_assemble_options *ours = &assembly->options;
    const bool is_known = copy_options(options, &assembly->options, sizeof assembly->options);
    call_init(&assembly->call, ours->on_diagnostic, ours->context);
    if (!is_known || (size_t)ours->output >= COUNT_OF(output_kinds) ||
        (ours->flags & ~(uint64_t)(WS_ALLOW_TRUNCATION | WS_ALLOW_UNDEFINED | WS_DEBUG_LINES)))
        return call_refuse(&assembly->call, UNKNOWN_OPTIONS);
    if (ours->code_object_version &&
        (ours->code_object_version < CODE_OBJECT_OLDEST || ours->code_object_version > CODE_OBJECT_NEWEST))
        return call_refuse(&assembly->call, "there is no such code object version");
    return WS_OK;
}

ws_status ws_assemble(const char *source, size_t size, const ws_assemble_options *options, ws_buffer *output)
{
    *output = (ws_buffer){0};
    struct assembly assembly = {.source = {size ? source : "", size}, .output = output};
    ws_status status = start_assembly(&assembly, options);
    if (status == WS_OK)
        status = call_run(&assembly.call, build);
    memory_release(&assembly.call.memory);
    return status;
}

ws_status ws_check(const void *input, size_t size, const ws_assemble_options *options, uint64_t flags,
                   size_t *finding_count, ws_buffer *fixed)
{
    if (fixed)
        *fixed = (ws_buffer){0};
    struct assembly assembly = {.source = {size ? input : "", size},
                                .output = fixed,
                                .wanted_findings = DEFAULT_FINDINGS | (flags & WS_CHECK_STRICT ? STRICT_FINDINGS : 0) |
                                                   (flags & WS_CHECK_REDUNDANT ? REDUNDANCY_FINDINGS : 0)};
    ws_status status = start_assembly(&assembly, options);
    if (status == WS_OK && flags & ~(uint64_t)(WS_CHECK_STRICT | WS_CHECK_REDUNDANT))
        status = call_refuse(&assembly.call, UNKNOWN_OPTIONS);
    if (status == WS_OK && fixed && elf_has_magic(assembly.source))
        status = call_refuse(&assembly.call, "only a source can be fixed");
    if (status == WS_OK)
        status = call_run(&assembly.call, check);
    memory_release(&assembly.call.memory);
    if (status != WS_OK && fixed)
        ws_buffer_free(fixed);
    *finding_count = assembly.finding_count;
    return status;
}
