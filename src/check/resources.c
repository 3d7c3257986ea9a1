// Finds registers that a kernel's code uses, with the functions that it calls, and that its descriptor or its metadata
// does not count.
#include "check/checks.h"
#include "object/figures.h"

#include <stdlib.h>

enum register_file { FILE_AGPR, FILE_VGPR, FILE_SGPR, FILE_COUNT };

static const struct {
    char prefix;
    uint16_t first, end;
    const char *key;
} files[FILE_COUNT] = {[FILE_VGPR] = {'v', FIRST_VGPR, FIRST_AGPR, ".vgpr_count"},
                       [FILE_AGPR] = {'a', FIRST_AGPR, FIRST_SGPR, ".agpr_count"},
                       [FILE_SGPR] = {'s', FIRST_SGPR, FIRST_TTMP, ".sgpr_count"}};

// How many registers of one file a kernel may name, by each of the places that say so.
struct limits {
    unsigned allocated; // By the descriptor's bits.
    unsigned declared;  // By the source's .amdhsa_next_free_vgpr, before it is rounded up.
    unsigned reserved;  // The SGPRs at the top of the allocation that hold special registers.
    uint64_t stated;    // By the metadata.
    bool is_split;      // accum_offset is what limits the VGPRs.
};

static unsigned count_in(struct register_counts counts, enum register_file file, struct register_use use)
{
    return file == FILE_AGPR ? counts.agprs : use.agprs ? counts.vgprs : counts.vectors;
}

static struct limits limits_of(const struct target *target, const struct kernel *kernel, struct register_counts counts,
                               enum register_file file, struct register_use use)
{
    struct limits limits = {.stated = metadata_number(kernel->metadata, files[file].key, NO_REGISTER_LIMIT)};
    if (file == FILE_SGPR) {
        const bool has_flat_scratch =
            use.flat_scratch && kernel_field(target, kernel, "user_sgpr_flat_scratch_init", 0);
        const struct sgpr_allocation_row *row = sgpr_allocation_table;
        while (!target_meets(target, row->when))
            row++;
        // Version 2 cannot tell whether xnack may be on.
        const unsigned special =
            descriptor_extra_sgprs(target, use.vcc, has_flat_scratch, may_replay(target) && !kernel->is_version2);
        const unsigned spare = -counts.sgprs % (unsigned)row->unit;
        limits.reserved = special > spare ? special - spare : 0;
        limits.allocated = limits.declared = counts.sgprs - limits.reserved;
        return limits;
    }
    // A wave64 may also name the VGPRs that its two halves share, which come after its own.
    const unsigned shared =
        kernel->wave64 ? SHARED_VGPR_UNIT * (unsigned)kernel_field(target, kernel, "shared_vgpr_count", 0) : 0;
    const unsigned declared = kernel->declared_vgprs ? kernel->declared_vgprs : counts.vectors;
    limits.allocated = count_in(counts, file, use) + shared;
    limits.declared = count_in(registers_within(target, counts, declared), file, use) + shared;
    limits.stated += shared;
    limits.is_split = file == FILE_VGPR && limits.allocated < counts.vectors;
    return limits;
}

static uint64_t tightest(struct limits limits)
{
    return limits.declared < limits.stated ? limits.declared : limits.stated;
}

bool registers_fit(const struct target *target, const struct kernel *kernel, struct register_use use)
{
    const struct register_counts counts = allocated_registers(target, kernel);
    return use.vgprs <= tightest(limits_of(target, kernel, counts, FILE_VGPR, use)) &&
           (!use.agprs || use.agprs <= tightest(limits_of(target, kernel, counts, FILE_AGPR, use))) &&
           use.sgprs <= tightest(limits_of(target, kernel, counts, FILE_SGPR, use));
}

struct allowance {
    const struct kernel *kernel;
    uint64_t count;
};

static int compare_allowances(const void *left, const void *right)
{
    const struct allowance *a = left;
    const struct allowance *b = right;
    return a->count != b->count ? (a->count > b->count) - (a->count < b->count)
                                : (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

struct peak {
    const struct ir_instruction *instruction;
    unsigned count;
    bool allocates; // The code sets its own number of VGPRs.
};

static void raise_peak(const struct ir_program *program, const struct ir_block *block, enum register_file file,
                       struct peak *peak, struct register_use *all)
{
    FOR_INSTRUCTIONS (program, block, instruction) {
        peak->allocates |= instruction->operation == OPERATION_S_ALLOC_VGPR;
        FOR_OPERANDS (program, instruction, use) {
            const unsigned first = use->registers.first;
            const unsigned count = first + use->registers.count - files[file].first;
            all->vcc |= (use->roles & ROLE(VCC)) != 0;
            all->flat_scratch |= first == SPECIAL(FLAT_SCRATCH_LO) && !(use->flags & OPERAND_IMPLICIT);
            if (first >= files[file].first && first < files[file].end && count > peak->count) {
                peak->instruction = instruction;
                peak->count = count;
            }
        }
    }
}

// The runtime uses the metadata's counts only to work out the occupancy.
static enum finding_kind kind_of_stale_count(const struct target *target, const struct kernel *kernel,
                                             enum register_file file, unsigned used, uint64_t stated)
{
    struct target own;
    launch_target(target, kernel, &own);
    struct kernel_demands demands = demands_of(target, kernel);
    demands.vgprs = used;
    const unsigned waves = kernel_occupancy(&own, &demands).waves;
    demands.vgprs = stated;
    return file == FILE_VGPR && kernel_occupancy(&own, &demands).waves != waves ? FINDING_KIND_STALE_METADATA
                                                                                : FINDING_KIND_LOOSE_METADATA;
}

static void report_excess(const struct target *target, const struct kernel *kernel, enum register_file file,
                          struct peak peak, struct limits limits, struct findings *findings)
{
    const char prefix = files[file].prefix;
    const uint64_t subject = (uint64_t)limits.allocated << 32 | (files[file].first + peak.count);
    const int letter = prefix - 'a' + 'A';
    if (peak.count <= limits.allocated && peak.count > limits.stated) {
        struct finding *finding = add_finding(
            findings, kind_of_stale_count(target, kernel, file, peak.count, limits.stated), site_of(peak.instruction),
            "%c%u is used, but the metadata of '%.*s' has %s %u%s", prefix, peak.count - 1, SLICE_ARGS(kernel->name),
            files[file].key, (unsigned)metadata_number(kernel->metadata, files[file].key, 0),
            peak.count > limits.declared ? ", and its .amdhsa_next_free_vgpr is too low" : "");
        finding->subject = subject;
        finding->cause = metadata_site(kernel, metadata_get(kernel->metadata, files[file].key));
        finding->cause_message = kernel->metadata_where ? "the count is here" : NULL;
        return;
    }
    const unsigned count = limits.declared;
    const bool is_split = limits.is_split && count == limits.allocated;
    struct finding *finding = add_finding(
        findings, is_split ? FINDING_KIND_ACCUM_OFFSET : FINDING_KIND_REGISTER_COUNT, site_of(peak.instruction),
        "%c%u is used, but %s gives '%.*s' %u %cGPRs%s", prefix, peak.count - 1,
        is_split ? "accum_offset" : "the descriptor", SLICE_ARGS(kernel->name), count, letter,
        peak.count <= count + limits.reserved ? "; those above them hold VCC and other special registers" : "");
    finding->subject = subject;
    blame_descriptor(finding, kernel);
}

// Kernels go from the smallest allowance up, so code that several share is looked at once, under the tightest.
static void check_file(const struct ir_program *program, enum register_file file, struct register_use *uses,
                       struct findings *findings)
{
    const struct code_object *code = program->code;
    struct allowance *allowances = MEMORY_ARRAY(program->memory, struct allowance, code->kernels.count);
    struct ir_walk walk = {0};
    for (size_t i = 0; i < code->kernels.count; i++) {
        const struct kernel *kernel = &code->kernels.items[i];
        const struct register_counts counts = allocated_registers(&code->target, kernel);
        allowances[i] = (struct allowance){kernel, tightest(limits_of(&code->target, kernel, counts, file, uses[i]))};
    }
    qsort(allowances, code->kernels.count, sizeof *allowances, compare_allowances);
    for (const struct allowance *allowance = allowances; allowance < allowances + code->kernels.count; allowance++) {
        const struct kernel *kernel = allowance->kernel;
        struct register_use *use = &uses[kernel - code->kernels.items];
        const struct ir_instruction *entry = ir_instruction_around(program, kernel->entry);
        struct peak peak = {0};
        ir_walk_from(program, &walk, entry ? entry->block : NO_BLOCK);
        for (const struct ir_block *block; (block = ir_visit(program, &walk));)
            raise_peak(program, block, file, &peak, use);
        use->agprs = file == FILE_AGPR ? peak.count : use->agprs;
        const struct limits limits =
            limits_of(&code->target, kernel, allocated_registers(&code->target, kernel), file, *use);
        if (peak.count > tightest(limits) && !peak.allocates)
            report_excess(&code->target, kernel, file, peak, limits, findings);
    }
    ir_end_walk(program, &walk);
}

void check_resources(const struct ir_program *program, struct findings *findings)
{
    struct register_use *uses = MEMORY_ARRAY(program->memory, struct register_use, program->code->kernels.count);
    for (enum register_file file = 0; program->code->kernels.count && file < FILE_COUNT; file++)
        check_file(program, file, uses, findings);
}
