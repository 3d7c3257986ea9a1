// Finds registers that a kernel's code uses, with the functions that it calls, and that its descriptor does not ask
// for.
#include "check/checks.h"
#include "object/kernels.h"

#include <stdlib.h>

enum { ACCUM_OFFSET_UNIT = 4, SHARED_VGPR_UNIT = 8 };

struct register_file {
    char prefix;
    uint16_t first, end;
};

// How many registers of one file a kernel has.
struct allowance {
    const struct kernel *kernel;
    uint64_t count;
    enum finding_kind kind;
};

static unsigned field_with_role(const struct target *target, const struct kernel *kernel, enum descriptor_role role)
{
    const size_t field = descriptor_field_with_role(target, role);
    return field < DESCRIPTOR_FIELD_ROWS ? descriptor_bits(kernel->descriptor_bytes.data, field) : 0;
}

struct register_counts allowed_registers(const struct target *target, const struct kernel *kernel)
{
    const struct descriptor_registers_row *units = descriptor_registers(target);
    unsigned vectors = field_with_role(target, kernel, DESCRIPTOR_ROLE_VGPRS) + 1;
    vectors *= (unsigned)(kernel->wave64 ? units->vgprs64 : units->vgprs32);
    if (kernel->declared_vgprs && kernel->declared_vgprs < vectors)
        vectors = kernel->declared_vgprs;
    if (kernel->wave64 && target_has(target, FEATURE_WAVE32_SUPPORT))
        vectors += SHARED_VGPR_UNIT * field_with_role(target, kernel, DESCRIPTOR_ROLE_SHARED_VGPRS);
    struct register_counts counts = {vectors, vectors, UINT16_MAX, vectors};
    if (units->sgprs)
        counts.sgprs = (field_with_role(target, kernel, DESCRIPTOR_ROLE_SGPRS) + 1) * (unsigned)units->sgprs;
    const size_t split = descriptor_field_with_role(target, DESCRIPTOR_ROLE_ACCUM_OFFSET);
    if (split < DESCRIPTOR_FIELD_ROWS && !kernel->is_version2) {
        const unsigned first_agpr = ACCUM_OFFSET_UNIT * (descriptor_bits(kernel->descriptor_bytes.data, split) + 1);
        counts.vgprs = first_agpr < vectors ? first_agpr : vectors;
        counts.agprs = vectors - counts.vgprs;
    }
    return counts;
}

static struct allowance allowance_of(const struct program *program, const struct kernel *kernel, char prefix)
{
    const struct register_counts counts = allowed_registers(&program->code->target, kernel);
    if (prefix != 'v')
        return (struct allowance){kernel, prefix == 's' ? counts.sgprs : counts.agprs, FINDING_KIND_REGISTER_COUNT};
    return (struct allowance){kernel, counts.vgprs,
                              counts.vgprs < counts.vectors ? FINDING_KIND_ACCUM_OFFSET : FINDING_KIND_REGISTER_COUNT};
}

static int compare_allowances(const void *left, const void *right)
{
    const struct allowance *a = left;
    const struct allowance *b = right;
    return a->count != b->count ? (a->count > b->count) - (a->count < b->count)
                                : (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

struct peak {
    const struct step *step;
    unsigned count;
    bool allocates; // The code sets its own number of VGPRs.
};

static void raise_peak(const struct program *program, const struct block *block, struct register_file file,
                       struct peak *peak)
{
    for (const struct step *step = &program->steps.items[block->first]; step <= last_step(program, block); step++) {
        peak->allocates |= step->allocates_vgprs;
        FOR_USES (program, step, use) {
            const unsigned count = (unsigned)(use->registers.first + use->registers.count - file.first);
            if (use->registers.first >= file.first && use->registers.first < file.end && count > peak->count) {
                peak->step = step;
                peak->count = count;
            }
        }
    }
}

// Kernels go from the smallest allowance up, so code that several share is looked at once, under the tightest.
static void check_file(const struct program *program, struct register_file file, struct findings *findings)
{
    const struct code_object *code = program->code;
    struct allowance *allowances = MEMORY_ARRAY(program->memory, struct allowance, code->kernels.count);
    bool *is_seen = MEMORY_ARRAY(program->memory, bool, program->blocks.count);
    VECTOR(uint32_t) waiting = {0};
    for (size_t i = 0; i < code->kernels.count; i++)
        allowances[i] = allowance_of(program, &code->kernels.items[i], file.prefix);
    qsort(allowances, code->kernels.count, sizeof *allowances, compare_allowances);
    for (const struct allowance *allowance = allowances; allowance < allowances + code->kernels.count; allowance++) {
        const struct step *entry = step_around(program, allowance->kernel->entry);
        struct peak peak = {0};
        if (entry)
            *VECTOR_PUSH(program->memory, waiting) = (uint32_t)(block_of(program, entry) - program->blocks.items);
        while (waiting.count) {
            const uint32_t index = waiting.items[--waiting.count];
            if (index == NO_BLOCK || is_seen[index])
                continue;
            is_seen[index] = true;
            raise_peak(program, &program->blocks.items[index], file, &peak);
            *VECTOR_PUSH(program->memory, waiting) = program->blocks.items[index].next;
            *VECTOR_PUSH(program->memory, waiting) = program->blocks.items[index].taken;
        }
        if (peak.count <= allowance->count || peak.allocates)
            continue;
        struct finding *finding = add_finding(
            findings, allowance->kind, site_of(peak.step), "%c%u is used, but %s gives '%.*s' %u %cGPRs", file.prefix,
            peak.count - 1, allowance->kind == FINDING_KIND_ACCUM_OFFSET ? "accum_offset" : "the descriptor",
            SLICE_ARGS(allowance->kernel->name), (unsigned)allowance->count, file.prefix - 'a' + 'A');
        finding->cause.symbol = allowance->kernel->descriptor;
        finding->cause_message = "the descriptor is here";
    }
}

void check_resources(const struct program *program, struct findings *findings)
{
    static const struct register_file files[] = {
        {'v', FIRST_VGPR, FIRST_AGPR}, {'a', FIRST_AGPR, FIRST_SGPR}, {'s', FIRST_SGPR, FIRST_TTMP}};
    for (size_t i = 0; program->code->kernels.count && i < COUNT_OF(files); i++)
        check_file(program, files[i], findings);
}
