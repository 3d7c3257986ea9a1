// Checks descriptors and metadata against each other and against the hardware's limits.
#include "base/name_map.h"
#include "check/checks.h"
#include "object/kernels.h"
#include "object/metadata/notes.h"

#include <inttypes.h>

enum { ENTRY_ALIGNMENT = 256, DESCRIPTOR_ALIGNMENT = 64 };

static bool is_aligned(const struct code_object *code, struct place place, uint64_t alignment)
{
    return (section_index(code, place.section)->address + place.offset) % alignment == 0 &&
           (code->is_linked || place.section->alignment >= alignment);
}

static void check_sizes(const struct target *target, const struct kernel *kernel, struct findings *findings)
{
    const struct site site = {.symbol = kernel->descriptor};
    const struct lds_symbol_limit_row *lds = lds_symbol_limit_table;
    const struct scratch_limit_row *scratch = scratch_limit_table;
    while (!target_meets(target, lds->when))
        lds++;
    while (!target_meets(target, scratch->when))
        scratch++;
    const uint64_t lds_size = kernel_field(target, kernel, "group_segment_fixed_size", 0);
    const uint64_t scratch_size = kernel_field(target, kernel, "private_segment_fixed_size", 0);
    const uint64_t most_scratch = (uint64_t)scratch->size / (kernel->wave64 ? 64 : 32);
    if (lds_size > (uint64_t)lds->size)
        add_finding(findings, FINDING_KIND_LDS_SIZE, site, "'%.*s' asks for %" PRIu64 " bytes of LDS, but there are %d",
                    SLICE_ARGS(kernel->name), lds_size, (int)lds->size);
    if (scratch_size > most_scratch)
        add_finding(findings, FINDING_KIND_SCRATCH_SIZE, site,
                    "'%.*s' asks for %" PRIu64 " bytes of scratch for a work-item, but the most is %" PRIu64,
                    SLICE_ARGS(kernel->name), scratch_size, most_scratch);
}

static void check_descriptor(const struct code_object *code, const struct kernel *kernel, struct findings *findings)
{
    const struct site site = {.symbol = kernel->descriptor};
    if (!is_aligned(code, (struct place){site.symbol->section, site.symbol->value}, DESCRIPTOR_ALIGNMENT))
        add_finding(findings, FINDING_KIND_DESCRIPTOR_ALIGNMENT, site,
                    "the descriptor of '%.*s' is not aligned to 64 bytes: put .p2align 6 before it",
                    SLICE_ARGS(kernel->name));
    if (kernel->function && !is_aligned(code, kernel->entry, ENTRY_ALIGNMENT))
        add_finding(findings, FINDING_KIND_ENTRY_ALIGNMENT,
                    (struct site){.symbol = kernel->function->symbol ? kernel->function->symbol : site.symbol},
                    "the kernel '%.*s' is not aligned to 256 bytes: put .p2align 8 before it",
                    SLICE_ARGS(kernel->name));
    if (!kernel->function && (code->is_linked || kernel->entry.section))
        add_finding(findings, FINDING_KIND_MISSING_SYMBOL, site, "the descriptor of '%.*s' points to no code",
                    SLICE_ARGS(kernel->name));
    if (!kernel->is_version2)
        check_sizes(&code->target, kernel, findings);
}

static void check_entry(const struct kernel *kernel, const struct metadata *entry, struct findings *findings)
{
    const struct site site = {.symbol = kernel->descriptor};
    const uint64_t wave_size = kernel->wave64 ? 64 : 32;
    if (metadata_number(entry, ".wavefront_size", wave_size) != wave_size)
        add_finding(findings, FINDING_KIND_WAVE_SIZE, site,
                    "the descriptor of '%.*s' has the wave size %" PRIu64 ", but its metadata has %" PRIu64,
                    SLICE_ARGS(kernel->name), wave_size, metadata_number(entry, ".wavefront_size", 0));
    const uint64_t size = metadata_number(entry, ".kernarg_segment_size", UINT64_MAX);
    const struct metadata *arguments = metadata_get(entry, ".args");
    for (size_t i = 0; arguments && arguments->kind == METADATA_LIST && i < arguments->count; i++) {
        const uint64_t end =
            metadata_number(&arguments->items[i], ".offset", 0) + metadata_number(&arguments->items[i], ".size", 0);
        if (end > size) {
            add_finding(findings, FINDING_KIND_KERNARG_RANGE, site,
                        "argument %zu of '%.*s' ends at byte %" PRIu64 ", but .kernarg_segment_size is %" PRIu64, i + 1,
                        SLICE_ARGS(kernel->name), end, size);
            return;
        }
    }
}

static void check_metadata(const struct code_object *code, const struct metadata *root, const struct name_map *kernels,
                           struct findings *findings)
{
    const struct metadata *entries = metadata_get(root, "amdhsa.kernels");
    for (size_t i = 0; entries && entries->kind == METADATA_LIST && i < entries->count; i++) {
        const struct metadata *name = metadata_get(&entries->items[i], ".symbol");
        if (!name || name->kind != METADATA_STRING)
            continue;
        const struct kernel *kernel = name_map_get(kernels, name->text);
        if (kernel)
            check_entry(kernel, &entries->items[i], findings);
        else if (code->kernels.count || code->functions.count) // A file of metadata alone is for the linker to join.
            add_finding(findings, FINDING_KIND_MISSING_SYMBOL, (struct site){0},
                        "the metadata's .symbol '%.*s' names no kernel descriptor", SLICE_ARGS(name->text));
    }
}

// A source may put any bytes into a note, so damage is passed over.
static void read_notes_written_as_data(struct memory *memory, struct object *object)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct object_section *section = object->sections.items[i];
        struct elf_section view = {.name = section->name, .contents = {section->data, section->size}};
        const struct elf_file elf = {memory, &(struct diagnostics){0}, .machine = EM_AMDGPU, .sections = &view};
        if (section->type == SHT_NOTE)
            read_metadata_documents(&elf, &view, object);
    }
}

void check_declarations(const struct code_object *code, struct findings *findings)
{
    struct name_map kernels = {0};
    for (size_t i = 0; i < code->kernels.count; i++) {
        check_descriptor(code, &code->kernels.items[i], findings);
        *name_map_slot(findings->memory, &kernels, code->kernels.items[i].descriptor->name) = &code->kernels.items[i];
    }
    struct object object = code->object;
    if (!object.documents.count)
        read_notes_written_as_data(findings->memory, &object);
    for (size_t i = 0; i < object.documents.count; i++)
        check_metadata(code, object.documents.items[i], &kernels, findings);
}
