// The checker's findings, as diagnostics or as structs.
#include "api/assembly.h"
#include "driver/baseline.h"
#include "driver/fix/fix.h"
#include "driver/groups.h"

struct checking {
    struct assembly assembly;
    struct slice input;
    uint64_t flags;
    bool fixes;
    size_t finding_count;
};

static ws_site *public_line(struct memory *memory, const struct diagnostic *place)
{
    ws_site *site = MEMORY_NEW(memory, ws_site);
    *site = (ws_site){place->file, place->line, place->line ? place->column : 0, public_text(place->source_line)};
    return site;
}

static const ws_site *public_site(const struct inspection *inspection, struct site site)
{
    struct memory *memory = inspection->findings.memory;
    struct diagnostic place;
    describe_site(inspection, site, &place);
    ws_site *const out = public_line(memory, &place);
    const struct function *function = function_at(&inspection->code, site.place);
    const struct object_symbol *symbol = function ? function->symbol : site.symbol;
    out->symbol = public_text(symbol ? symbol->name : (struct slice){0});
    out->offset = site.place.offset - (function && symbol ? symbol->value : 0);
    const struct origin *origin = origin_at(inspection, site.place);
    ws_site *last = out;
    for (struct location location = origin ? location_parent(origin->location) : (struct location){0}; location.source;
         location = location_parent(location)) {
        location_describe(location, &place);
        ws_site *parent = public_line(memory, &place);
        last->parent = parent;
        last = parent;
    }
    return out;
}

static const ws_finding *public_finding(const struct inspection *inspection, const struct finding *finding,
                                        size_t group)
{
    struct memory *memory = inspection->findings.memory;
    ws_finding *out = MEMORY_NEW(memory, ws_finding);
    *out = (ws_finding){.name = finding_name(finding->kind, memory_alloc(memory, FINDING_NAME_CAPACITY, 1)),
                        .message = finding->message,
                        .site = public_site(inspection, finding->site),
                        .cause = finding->cause_message ? public_site(inspection, finding->cause) : NULL,
                        .cause_message = finding->cause_message,
                        .fix = finding->fix,
                        .obstacle = finding->obstacle,
                        .group = group};
    return out;
}

static void hand_over_report(const struct inspection *inspection, const ws_assemble_options *options)
{
    const struct findings *findings = &inspection->findings;
    const ws_finding **list = MEMORY_ARRAY(findings->memory, const ws_finding *, findings->list.count);
    const char *unchecked[MOST_UNCHECKED];
    ws_report report = {list, findings->list.count, unchecked, list_unchecked(&inspection->program, unchecked)};
    const struct group_link *links = group_findings(inspection);
    for (size_t i = 0; i < findings->list.count; i++)
        list[i] = public_finding(inspection, &findings->list.items[i], links[i].first);
    options->on_report(options->context, &report);
}

static bool is_binary(const struct checking *checking)
{
    return checking->flags & (WS_CHECK_BINARY | WS_CHECK_RAW) || elf_has_magic(checking->input);
}

static bool inspect(struct checking *checking, struct inspection *inspection)
{
    struct assembly *assembly = &checking->assembly;
    struct call *call = &assembly->call;
    const bool is_raw = checking->flags & WS_CHECK_RAW;
    struct source_file file = {0};
    bool is_read = false;
    if (is_raw) {
        is_read = inspect_raw_code(inspection, checking->input, &assembly->assemble, &call->diagnostics);
    } else if (is_binary(checking)) {
        is_read = inspect_binary(inspection, checking->input, assembly->assemble.target, &call->diagnostics);
    } else {
        file = padded_input(assembly, 0);
        is_read = inspect_source(inspection, &file, &assembly->assemble, &call->diagnostics) != NULL;
    }
    if (!is_read || (assembly->baseline &&
                     !apply_baseline(inspection, assembly->baseline, is_raw, &assembly->assemble, &call->diagnostics)))
        return false;
    if (checking->fixes)
        fix_source(inspection, &file, &assembly->assemble, &call->out.text);
    return true;
}

static void check(void *context)
{
    struct checking *checking = context;
    struct assembly *assembly = &checking->assembly;
    convert_options(assembly);
    const uint64_t wanted = DEFAULT_FINDINGS | (checking->flags & WS_CHECK_STRICT ? STRICT_FINDINGS : 0) |
                            (checking->flags & WS_CHECK_REDUNDANT ? REDUNDANCY_FINDINGS : 0);
    const uint64_t excused = assembly->options.output == WS_OUTPUT_RELOCATABLE ? LINK_FINDINGS : 0;
    struct inspection inspection;
    inspection_init(&inspection, &assembly->call.memory, assembly->options.name,
                    without_silenced(wanted & ~excused, &assembly->assemble));
    if (!inspect(checking, &inspection))
        return;
    if (assembly->options.on_report) {
        hand_over_report(&inspection, &assembly->options);
    } else {
        report_findings(&inspection, &assembly->call.diagnostics);
        report_unchecked(&inspection, &assembly->call.diagnostics);
    }
    checking->finding_count = inspection.findings.list.count;
}

ws_status ws_check(const void *input, size_t size, const ws_assemble_options *options, uint64_t flags,
                   size_t *finding_count, ws_buffer *fixed)
{
    const ws_file file = {.data = input, .size = size};
    struct checking checking = {.input = {size ? input : "", size}, .flags = flags, .fixes = fixed != NULL};
    struct call *call = &checking.assembly.call;
    ws_status status = start_assembly(&checking.assembly, &file, options);
    if (status == WS_OK && has_flag_after(flags, WS_CHECK_RAW))
        status = call_refuse(call, UNKNOWN_OPTIONS);
    if (status == WS_OK && fixed && is_binary(&checking))
        status = call_refuse(call, "only a source can be fixed");
    status = call_complete(call, status, check, fixed);
    *finding_count = checking.finding_count;
    return status;
}
