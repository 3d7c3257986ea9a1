// How many waves of a kernel a SIMD can hold at a time, counted as LLVM counts them.
#ifndef WAVESMITH_OBJECT_OCCUPANCY_H
#define WAVESMITH_OBJECT_OCCUPANCY_H

#include "isa/target.h"

struct kernel_demands {
    uint64_t vgprs, sgprs;
    uint64_t lds_size;       // Without what a launch adds.
    uint64_t workgroup_size; // The largest allowed, in work-items.
    bool needs_that_size;    // No smaller workgroup is allowed.
};

enum occupancy_limit { LIMIT_HARDWARE, LIMIT_VGPRS, LIMIT_SGPRS, LIMIT_LDS, LIMIT_WORKGROUP_SIZE };

struct occupancy {
    unsigned waves, most_waves;
    enum occupancy_limit limit;
};

// The target has the kernel's wave size and its CU mode.
struct occupancy kernel_occupancy(const struct target *target, const struct kernel_demands *demands);

// In work-items: all waves of a workgroup must have their VGPRs at once.
uint64_t largest_workgroup(const struct target *target, uint64_t vgprs);

// How many waves a SIMD holds if only their SGPRs count, for one that holds `most`. isa/language.isa numbers the
// generations.
uint64_t waves_for_sgprs(uint64_t generation, uint64_t sgprs, uint64_t most);

// "hardware", "vgprs", "sgprs", "lds" or "workgroup_size".
const char *occupancy_limit_name(enum occupancy_limit limit);

#endif
