#include "object/occupancy.h"

#include "isa/generated_tables.h"

static uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void limit_to(struct occupancy *occupancy, uint64_t waves, enum occupancy_limit limit)
{
    if (waves < occupancy->waves) {
        occupancy->waves = waves ? (unsigned)waves : 1;
        occupancy->limit = limit;
    }
}

static const struct simd_capacity_row *simd_of(const struct target *target)
{
    const struct simd_capacity_row *simd = simd_capacity_table;
    while (!target_meets(target, simd->when))
        simd++;
    return simd;
}

static unsigned waves_for_vgprs(const struct target *target, uint64_t vgprs)
{
    const struct simd_capacity_row *simd = simd_of(target);
    const uint64_t granules =
        divide_up(vgprs ? vgprs : 1, (uint64_t)simd->granule << !target_has(target, FEATURE_WAVE64));
    return (unsigned)smaller(simd->waves, simd->vgprs / simd->granule / granules);
}

uint64_t waves_for_sgprs(uint64_t generation, uint64_t sgprs, uint64_t most)
{
    FOR_ROWS (sgpr_occupancy, row)
        if (generation <= row->last_generation && (!row->sgprs || sgprs <= row->sgprs))
            return row->waves;
    return most;
}

static const struct workgroup_capacity_row *unit_of(const struct target *target)
{
    const struct workgroup_capacity_row *unit = workgroup_capacity_table;
    while (!target_meets(target, unit->when))
        unit++;
    return unit;
}

uint64_t largest_workgroup(const struct target *target, uint64_t vgprs)
{
    return (uint64_t)waves_for_vgprs(target, vgprs) * unit_of(target)->simds *
           (target_has(target, FEATURE_WAVE64) ? 64 : 32);
}

// The waves on the fullest SIMD, if workgroups have `size` waves each.
static uint64_t waves_for_workgroups(const struct target *target, uint64_t most_waves, uint64_t size, uint64_t lds_size)
{
    const struct workgroup_capacity_row *unit = unit_of(target);
    uint64_t workgroups = most_waves * unit->simds / size;
    if (size > 1)
        workgroups = smaller(workgroups, unit->barriers);
    if (lds_size)
        workgroups = smaller(workgroups, unit->lds / lds_size);
    return divide_up(workgroups * size, unit->simds);
}

// Whoever launches the kernel may choose between the largest workgroup and one of a single wave.
static uint64_t waves_for_best_workgroup(const struct target *target, uint64_t most_waves,
                                         const struct kernel_demands *demands, uint64_t lds_size)
{
    const uint64_t size =
        divide_up(demands->workgroup_size ? demands->workgroup_size : 1, target_has(target, FEATURE_WAVE64) ? 64 : 32);
    const uint64_t largest = waves_for_workgroups(target, most_waves, size, lds_size);
    const uint64_t smallest = demands->needs_that_size ? 0 : waves_for_workgroups(target, most_waves, 1, lds_size);
    return largest > smallest ? largest : smallest;
}

struct occupancy kernel_occupancy(const struct target *target, const struct kernel_demands *demands)
{
    const struct simd_capacity_row *simd = simd_of(target);
    struct occupancy occupancy = {simd->waves, simd->waves, LIMIT_HARDWARE};
    limit_to(&occupancy, waves_for_best_workgroup(target, simd->waves, demands, 0), LIMIT_WORKGROUP_SIZE);
    limit_to(&occupancy, waves_for_best_workgroup(target, simd->waves, demands, demands->lds_size), LIMIT_LDS);
    // Registers come last: a compiler gives a kernel all that it can have at the occupancy that it has anyway.
    limit_to(&occupancy, waves_for_vgprs(target, demands->vgprs), LIMIT_VGPRS);
    limit_to(&occupancy, waves_for_sgprs((uint64_t)simd->generation, demands->sgprs, simd->waves), LIMIT_SGPRS);
    return occupancy;
}

const char *occupancy_limit_name(enum occupancy_limit limit)
{
    static const char names[][16] = {"hardware", "vgprs", "sgprs", "lds", "workgroup_size"};
    return names[limit];
}
