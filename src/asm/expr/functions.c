#include "asm/expr/functions.h"

#include "object/descriptor.h"
#include "object/occupancy.h"

const struct function_signature function_signatures[FUNCTION_COUNT] = {
    [FUNCTION_MAX] = {"max", 0},
    [FUNCTION_MIN] = {"min", 0},
    [FUNCTION_OR] = {"or", 0},
    [FUNCTION_ALIGN_TO] = {"alignto", 2},
    [FUNCTION_TOTAL_VGPRS] = {"totalnumvgprs", 2},
    [FUNCTION_EXTRA_SGPRS] = {"extrasgprs", 3},
    [FUNCTION_OCCUPANCY] = {"occupancy", 9, 7},
    [FUNCTION_PREFETCH_SIZE] = {"instprefsize", 1},
};

void function_add_argument(struct function_call *call, int64_t argument)
{
    int64_t *first = &call->arguments[0];
    if (call->count && call->function == FUNCTION_MAX)
        *first = argument > *first ? argument : *first;
    else if (call->count && call->function == FUNCTION_MIN)
        *first = argument < *first ? argument : *first;
    else if (call->count && call->function == FUNCTION_OR)
        *first |= argument;
    else if (call->count < FUNCTION_MOST_ARGUMENTS)
        call->arguments[call->count++] = argument;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value / unit + (value % unit != 0)) * unit;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t total_vgprs(const struct target *target, uint64_t agprs, uint64_t vgprs)
{
    if (agprs && target_has(target, FEATURE_AGPRS_FOLLOW_VGPRS))
        return round_up(vgprs, 4) + agprs;
    return vgprs > agprs ? vgprs : agprs;
}

// Narrows *waves to how many fit a register file of `size`, if each takes `count` in units of `granule`, and `reserve`.
static bool fit_waves(uint64_t size, uint64_t granule, uint64_t count, uint64_t reserve, uint64_t *waves)
{
    if (!granule || (granule | count | reserve) > UINT32_MAX)
        return false;
    const uint64_t fitting = size / (round_up(count, granule) + reserve);
    *waves = smaller(*waves, fitting ? fitting : 1);
    return true;
}

// The first three arguments are the most waves, and the granule and the number of a SIMD's VGPRs. The last two are the
// kernel's SGPRs and VGPRs. Between them, LLVM 23 has the waves so far, the number and the granule of a SIMD's SGPRs,
// and the SGPRs of the trap handler; LLVM 22 has the generation and the waves so far.
static bool occupancy(const struct function_call *call, int64_t *out)
{
    const uint64_t *arguments = (const uint64_t *)call->arguments;
    const bool is_older = call->count == function_signatures[FUNCTION_OCCUPANCY].older_count;
    const uint64_t most = arguments[0];
    const uint64_t sgprs = arguments[call->count - 2];
    const uint64_t vgprs = arguments[call->count - 1];
    uint64_t waves = arguments[is_older ? 4 : 3];
    if (sgprs && is_older)
        waves = smaller(waves, waves_for_sgprs(arguments[3], sgprs, most));
    else if (sgprs && !fit_waves(arguments[4], arguments[5], sgprs, arguments[6], &waves))
        return false;
    if (vgprs && vgprs >= arguments[1] && !fit_waves(arguments[2], arguments[1], vgprs, 0, &waves))
        return false;
    *out = (int64_t)(vgprs || (sgprs && !is_older) ? smaller(waves, most) : waves);
    return true;
}

// The lines of the instruction cache that hold so many bytes, up to the most that a descriptor can ask for.
static uint64_t prefetch_size(const struct target *target, uint64_t bytes)
{
    const struct instruction_prefetch_row *row = instruction_prefetch_table;
    while (!target_meets(target, row->when))
        row++;
    return smaller(bytes / row->line + (bytes % row->line != 0), row->most);
}

bool function_result(const struct function_call *call, const struct target *target, int64_t *out)
{
    const int64_t *arguments = call->arguments;
    switch (call->function) {
    case FUNCTION_ALIGN_TO:
        *out = arguments[1] ? (int64_t)round_up((uint64_t)arguments[0], (uint64_t)arguments[1]) : 0;
        return arguments[1] != 0;
    case FUNCTION_TOTAL_VGPRS:
        *out = (int64_t)total_vgprs(target, (uint64_t)arguments[0], (uint64_t)arguments[1]);
        return target->processor != NULL;
    case FUNCTION_EXTRA_SGPRS:
        *out = target->processor ? descriptor_extra_sgprs(target, arguments[0], arguments[1], arguments[2]) : 0;
        return target->processor != NULL;
    case FUNCTION_OCCUPANCY:
        return occupancy(call, out);
    case FUNCTION_PREFETCH_SIZE:
        *out = target->processor ? (int64_t)prefetch_size(target, (uint64_t)arguments[0]) : 0;
        return target->processor != NULL;
    default:
        *out = arguments[0];
        return true;
    }
}
