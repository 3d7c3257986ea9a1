#include "check/inspection.h"

#include "base/scan.h"

#include <stdlib.h>

// Up to this many bytes of code, reading it again takes `as` about a millisecond.
enum { SMALL_CODE_SIZE = 16 * 1024 };

#define IGNORE_MARK "wavesmith-ignore:"

void inspection_init(struct inspection *inspection, struct memory *memory, const char *name, uint64_t wanted)
{
    *inspection = (struct inspection){.name = name, .findings = {memory, wanted, .text.memory = memory}};
}

static void hear(void *context, const struct placed_instruction *placed)
{
    struct inspection *inspection = context;
    struct origin origin = {placed->location, 0, placed->section, placed->offset};
    instruction_branch_distance(placed->instruction, &origin.stated_distance);
    *VECTOR_PUSH(inspection->findings.memory, inspection->origins) = origin;
}

static int compare_origins(const void *left, const void *right)
{
    const struct origin *a = left;
    const struct origin *b = right;
    return a->section != b->section ? (a->section > b->section) - (a->section < b->section)
                                    : (a->offset > b->offset) - (a->offset < b->offset);
}

const struct origin *origin_at(const struct inspection *inspection, struct place place)
{
    if (!place.section || !inspection->origins.count)
        return NULL;
    const struct origin key = {.section = place.section->ordinal, .offset = place.offset};
    return bsearch(&key, inspection->origins.items, inspection->origins.count, sizeof key, compare_origins);
}

// The mark is followed by names, with commas or blanks between them.
static bool line_ignores(struct slice line, enum finding_kind kind)
{
    const char *mark = line.size ? memmem(line.data, line.size, IGNORE_MARK, strlen(IGNORE_MARK)) : NULL;
    const char *const end = mark ? line.data + line.size : NULL;
    for (const char *name = mark ? mark + strlen(IGNORE_MARK) : NULL; name != end;) {
        const char *after = name;
        while (after < end && (char_is(*after, CHAR_NAME_START | CHAR_DIGIT) || *after == '-'))
            after++;
        if (finding_named(slice_between(name, after)) >> kind & 1)
            return true;
        name = after + (after < end);
    }
    return false;
}

static bool is_ignored(const struct inspection *inspection, const struct finding *finding)
{
    const struct origin *origin = origin_at(inspection, finding->site.place);
    struct diagnostic place = {0};
    if (!origin) {
        describe_site(inspection, finding->site, &place);
        // An s_nop without a line is padding.
        return finding->kind == FINDING_KIND_REDUNDANT_NOP || line_ignores(place.source_line, finding->kind);
    }
    for (struct location location = origin->location; location.source; location = location_parent(location)) {
        location_describe(location, &place);
        if (line_ignores(place.source_line, finding->kind))
            return true;
    }
    return false;
}

static void check_object(struct inspection *inspection, const struct object *object,
                         const struct assemble_options *options)
{
    struct target target;
    struct target_error error;
    if (options->target)
        target = *options->target;
    else if (!identity_target(object->identity, &target))
        return;
    else
        target_apply_attributes(&target, options->attributes, &error); // The assembler has reported a bad one.
    code_object_index(object, &target, &inspection->code);
    check_code(&inspection->code, &inspection->findings, &inspection->program);
    struct findings *findings = &inspection->findings;
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        if (!is_ignored(inspection, &findings->list.items[i]))
            findings->list.items[kept++] = findings->list.items[i];
    findings->list.count = kept;
}

struct object *inspect_source(struct inspection *inspection, const struct source_file *file,
                              const struct assemble_options *options, struct diagnostics *diagnostics)
{
    struct assemble_options listening = *options;
    listening.listener = (struct instruction_listener){hear, inspection};
    struct object *object = assemble(inspection->findings.memory, file, &listening, diagnostics);
    if (inspection->origins.count)
        qsort(inspection->origins.items, inspection->origins.count, sizeof(struct origin), compare_origins);
    if (object)
        check_object(inspection, object, options);
    return object;
}

bool inspect_binary(struct inspection *inspection, struct slice bytes, const struct target *target,
                    struct diagnostics *diagnostics)
{
    struct elf_file elf;
    if (!elf_open(&elf, inspection->findings.memory, diagnostics, inspection->name, bytes) ||
        !code_object_read(&elf, target, &inspection->code))
        return false;
    check_code(&inspection->code, &inspection->findings, &inspection->program);
    return true;
}

uint64_t without_silenced(uint64_t wanted, const struct assemble_options *options)
{
    for (size_t i = 0; i < options->silenced_warning_count; i++)
        wanted &= ~finding_named(slice_of(options->silenced_warnings[i]));
    return wanted;
}

// Keeping each instruction's line slows the assembler, so that is left to a second run if there is something to show.
static void check_quickly(struct inspection *inspection, const struct object *object, const struct source_file *file,
                          const struct assemble_options *options)
{
    uint64_t code_size = 0;
    for (size_t i = 0; i < object->sections.count; i++)
        code_size += object->sections.items[i]->flags & SHF_EXECINSTR ? object->sections.items[i]->size : 0;
    inspection->findings.wanted &= code_size <= SMALL_CODE_SIZE ? STRUCTURE_FINDINGS : DECLARATION_FINDINGS;
    check_object(inspection, object, options);
    const struct findings *findings = &inspection->findings;
    if (!findings->list.count || !findings->list.items[findings->list.count - 1].site.place.section)
        return;
    struct assemble_options again = *options;
    struct buffer printed = {.memory = findings->memory};
    again.printed = &printed;
    inspection_init(inspection, findings->memory, file->name, findings->wanted);
    inspect_source(inspection, file, &again, &(struct diagnostics){0});
}

struct object *assemble_with_warnings(struct memory *memory, const struct source_file *file,
                                      const struct assemble_options *options, struct diagnostics *diagnostics)
{
    struct object *object = assemble(memory, file, options, diagnostics);
    struct inspection inspection;
    inspection_init(&inspection, memory, file->name, without_silenced(DEFAULT_FINDINGS, options));
    if (object)
        check_quickly(&inspection, object, file, options);
    report_findings(&inspection, diagnostics);
    return object;
}

struct object *assemble_checked(struct memory *memory, const struct source_file *file,
                                const struct assemble_options *options, struct diagnostics *diagnostics)
{
    struct inspection inspection;
    inspection_init(&inspection, memory, file->name, without_silenced(DEFAULT_FINDINGS, options));
    struct object *object = inspect_source(&inspection, file, options, diagnostics);
    report_findings(&inspection, diagnostics);
    report_unchecked(&inspection, diagnostics);
    if (!inspection.findings.list.count)
        return object;
    diagnostics_report(diagnostics, SEVERITY_ERROR, file->name, "--check has findings, so nothing is written");
    return NULL;
}
