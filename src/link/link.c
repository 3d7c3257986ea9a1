#include "link/state.h"

#include "base/bytes.h"

#include <inttypes.h>

void link_report(struct linker *linker, enum severity severity, const struct link_input *input, const void *where,
                 const char *format, ...)
{
    linker->error_count += severity == SEVERITY_ERROR;
    if (linker->error_count - 1 == link_error_limit(linker) && severity == SEVERITY_ERROR)
        diagnostics_report(linker->diagnostics, SEVERITY_ERROR, input ? input->object->name : NULL,
                           "stopping at the limit of %" PRIu64 " errors; --max-errors raises it",
                           link_error_limit(linker));
    if (linker->error_count > link_error_limit(linker))
        return;
    struct object_origin origin = {.file = input ? input->object->name : NULL};
    if (input && where && input->object->locate)
        origin = input->object->locate(where);
    struct buffer message = {.memory = linker->memory};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    diagnostics_send(linker->diagnostics, &(struct diagnostic){.severity = severity,
                                                               .message = buffer_text(&message),
                                                               .file = origin.file,
                                                               .line = origin.line,
                                                               .column = origin.column,
                                                               .source_line = origin.source_line});
    buffer_free(&message);
    if (input && where && input->object->trace)
        input->object->trace(where, linker->diagnostics);
}

static const char *describe_identity(struct memory *memory, struct identity identity)
{
    struct buffer text = {.memory = memory};
    struct target target;
    char id[TARGET_ID_CAPACITY];
    buffer_printf(&text, "%s--%s", triple_name(identity.os_abi),
                  identity_target(identity, &target) ? target_id(&target, id) : "unknown");
    if (identity_version(identity))
        buffer_printf(&text, " in code object version %u", identity_version(identity));
    return buffer_text(&text);
}

static void combine_identities(struct linker *linker)
{
    const struct link_input *narrowest = linker->inputs;
    linker->identity = narrowest->object->identity;
    for (const struct link_input *input = linker->inputs + 1; input < linker->inputs + linker->input_count; input++) {
        const struct identity before = linker->identity;
        if (!identity_combine(&linker->identity, input->object->identity))
            link_report(linker, SEVERITY_ERROR, input, NULL, "mismatched targets: this is for %s, but %s is for %s",
                        describe_identity(linker->memory, input->object->identity), narrowest->object->name,
                        describe_identity(linker->memory, before));
        else if (before.flags != linker->identity.flags)
            narrowest = input;
    }
}

static void resolve_inputs(struct linker *linker, struct object *const *objects)
{
    linker->inputs = MEMORY_ARRAY(linker->memory, struct link_input, linker->input_count);
    for (size_t i = 0; i < linker->input_count; i++)
        linker->inputs[i] = (struct link_input){
            .object = objects[i],
            .chunks = MEMORY_ARRAY(linker->memory, struct chunk, objects[i]->sections.count),
            .dropped = MEMORY_ARRAY(linker->memory, bool, objects[i]->sections.count),
            .symbols = MEMORY_ARRAY(linker->memory, struct link_symbol *, objects[i]->symbols.count)};
    combine_identities(linker);
    link_resolve_symbols(linker);
}

// The output has no table of versions, so the loader would take "f@@V1" for the name.
static void refuse_versions(struct linker *linker)
{
    for (size_t i = 0; i < linker->globals.count; i++) {
        const struct link_symbol *symbol = linker->globals.items[i];
        if (symbol->chosen->versioned)
            link_report(linker, SEVERITY_ERROR, symbol->input, symbol->chosen->where,
                        "'%.*s' has a version, which a loadable code object cannot hold; remove the .symver",
                        SLICE_ARGS(symbol->chosen->name));
    }
}

// The phases that loadable and raw output start with.
static bool start(struct linker *linker, struct object *const *objects, bool has_loader)
{
    resolve_inputs(linker, objects);
    if (has_loader)
        refuse_versions(linker);
    link_find_stated_layout(linker);
    link_gather_sections(linker, !has_loader);
    if (linker->error_count)
        return false;
    link_define_markers(linker);
    link_scan_relocations(linker, has_loader);
    return !linker->error_count;
}

void link_report_size(struct linker *linker, struct slice section)
{
    link_report(linker, SEVERITY_ERROR, NULL, NULL,
                "the section %.*s takes the output past its limit of %" PRIu64 " bytes; --max-section-size raises it",
                SLICE_ARGS(section), link_size_limit(linker));
}

// Alignments alone can ask for any amount of padding.
static bool check_size(struct linker *linker)
{
    const uint64_t limit = link_size_limit(linker);
    for (size_t i = 0; i < linker->sections.count; i++) {
        const struct output_section *section = linker->sections.items[i];
        if (section->offset > limit || (section->type != SHT_NOBITS && section->size > limit - section->offset)) {
            link_report_size(linker, section->name);
            return false;
        }
    }
    return true;
}

bool link_objects(struct object *const *objects, size_t count, const struct link_options *options,
                  struct diagnostics *diagnostics, struct image *out)
{
    struct linker linker = {
        .memory = out->memory, .diagnostics = diagnostics, .options = options, .input_count = count};
    if (!start(&linker, objects, true))
        return false;
    link_make_build_id(&linker);
    link_make_tables(&linker);
    link_lay_out(&linker);
    if (!check_size(&linker))
        return false;
    link_fill_tables(&linker);
    link_apply_relocations(&linker);
    if (!linker.error_count)
        link_write(&linker, out);
    if (!linker.error_count)
        link_fill_build_id(&linker, out);
    return !linker.error_count;
}

bool link_partially(struct object *const *objects, size_t count, const struct link_options *options,
                    struct diagnostics *diagnostics, struct image *out)
{
    struct linker linker = {
        .memory = out->memory, .diagnostics = diagnostics, .options = options, .input_count = count};
    resolve_inputs(&linker, objects);
    if (!linker.error_count)
        link_write_partial(&linker, out);
    return !linker.error_count;
}

bool link_raw(struct object *const *objects, size_t count, const struct link_options *options,
              struct diagnostics *diagnostics, struct image *out)
{
    struct linker linker = {
        .memory = out->memory, .diagnostics = diagnostics, .options = options, .input_count = count};
    if (!start(&linker, objects, false))
        return false;
    uint64_t end = 0;
    for (size_t i = 0; i < linker.sections.count; i++) {
        struct output_section *section = linker.sections.items[i];
        section->address = section->offset = section->size ? align_up(end, section->alignment) : end;
        end = section->offset + section->size;
    }
    if (!check_size(&linker))
        return false;
    link_apply_relocations(&linker);
    for (size_t i = 0; i < linker.sections.count; i++)
        link_write_section(linker.sections.items[i], out);
    return !linker.error_count;
}
