#include "asm/expr/functions.h"

#include "object/descriptor.h"
#include "object/occupancy.h"

const struct function_signature function_signatures[FUNCTION_COUNT] = {
    [FUNCTION_MAX] = {"max", 0},
    [FUNCTION_OR] = {"or", 0},
    [FUNCTION_ALIGN_TO] = {"alignto", 2},
    [FUNCTION_TOTAL_VGPRS] = {"totalnumvgprs", 2},
    [FUNCTION_EXTRA_SGPRS] = {"extrasgprs", 3},
    [FUNCTION_OCCUPANCY] = {"occupancy", 7},
};

void function_add_argument(struct function_call *call, int64_t argument)
{
    int64_t *first = &call->arguments[0];
    if (call->count && call->function == FUNCTION_MAX)
        *first = argument > *first ? argument : *first;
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

// occupancy(most waves, VGPR granule, VGPRs of a SIMD, generation, waves so far, SGPRs, VGPRs)
static bool occupancy(const int64_t *arguments, int64_t *out)
{
    const uint64_t most = (uint64_t)arguments[0];
    const uint64_t granule = (uint64_t)arguments[1];
    const uint64_t sgprs = (uint64_t)arguments[5];
    const uint64_t vgprs = (uint64_t)arguments[6];
    uint64_t waves = (uint64_t)arguments[4];
    if (sgprs)
        waves = smaller(waves, waves_for_sgprs((uint64_t)arguments[3], sgprs, most));
    if (vgprs) {
        if (!granule || granule > UINT32_MAX || vgprs > UINT32_MAX)
            return false;
        const uint64_t fitting = vgprs < granule ? most : (uint64_t)arguments[2] / round_up(vgprs, granule);
        waves = smaller(waves, smaller(most, fitting ? fitting : 1));
    }
    *out = (int64_t)waves;
    return true;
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
        return occupancy(arguments, out);
    default:
        *out = arguments[0];
        return true;
    }
}
