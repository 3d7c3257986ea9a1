// The addresses of flat, global and scratch instructions.
#include "emu/memory/access.h"

// How a flat address of scratch is made up.
enum { SCRATCH_OFFSET_BITS = 52, SCRATCH_TAG_SHIFT = 58 };

INLINED void find_addresses(const struct wave *wave, const struct memory_access *access, uint64_t *addresses)
{
    const size_t lanes = wave->lanes;
    const uint64_t start = scalar64(wave, &access->base) + (uint64_t)access->offset;
    const uint32_t *rows = vector_rows(wave, &access->address);
    if (access->address.count == 2) {
        FOR_LANES (lanes, lane)
            addresses[lane] = start + (rows[lane] | (uint64_t)rows[lanes + lane] << 32);
    } else if (access->address.count) {
        const uint64_t sign = access->has_signed_offset ? UINT64_C(1) << 31 : 0;
        const unsigned scale = access->scale;
        FOR_LANES (lanes, lane)
            addresses[lane] = start + ((rows[lane] ^ sign) - sign) * scale;
    } else {
        const unsigned stride = access->detail & ACCESS_BY_LANE ? 4 : 0;
        FOR_LANES (lanes, lane)
            addresses[lane] = start + lane * stride;
    }
}

static void finish(struct wave *wave, const struct step *step, char *const pointers[])
{
    const struct memory_access *access = step->plan;
    transfer(wave, step, pointers, 0, access->size);
    if (access->detail & ACCESS_TO_LDS)
        copy_to_lds(wave, step);
}

static void run_global(struct wave *wave, const struct step *step)
{
    const struct memory_access *access = step->plan;
    const struct address_space space = wave->group->dispatch->space;
    const struct reach reach = {wave, step, access->size, access->writes};
    uint64_t addresses[MOST_LANES];
    char *pointers[MOST_LANES];
    find_addresses(wave, access, addresses);
    FOR_BITS (active_lanes(wave), lane)
        pointers[lane] = global_pointer(&space, &reach, (int)lane, addresses[lane]);
    finish(wave, step, pointers);
}

static char *flat_pointer(const struct reach *reach, size_t lane, uint64_t address)
{
    const struct dispatch *dispatch = reach->wave->group->dispatch;
    if (address >> 32 == LDS_APERTURE >> 32)
        return lds_pointer(reach, (int)lane, (uint32_t)address);
    if (address >> SCRATCH_TAG_SHIFT != SCRATCH_APERTURE >> SCRATCH_TAG_SHIFT)
        return global_pointer(&dispatch->space, reach, (int)lane, address);
    if (!target_has(&dispatch->machine.target, FEATURE_SHARED_SCRATCH))
        return scratch_pointer(reach, (int)lane, lane, address - SCRATCH_APERTURE);
    return scratch_pointer(reach, (int)lane, (address >> SCRATCH_OFFSET_BITS) % reach->wave->lanes,
                           address & low_mask(SCRATCH_OFFSET_BITS));
}

static void run_flat(struct wave *wave, const struct step *step)
{
    const struct memory_access *access = step->plan;
    const struct reach reach = {wave, step, access->size, access->writes};
    uint64_t addresses[MOST_LANES];
    char *pointers[MOST_LANES];
    find_addresses(wave, access, addresses);
    FOR_BITS (active_lanes(wave), lane)
        pointers[lane] = flat_pointer(&reach, lane, addresses[lane]);
    finish(wave, step, pointers);
}

static void run_scratch(struct wave *wave, const struct step *step)
{
    const struct memory_access *access = step->plan;
    const struct reach reach = {wave, step, access->size, access->writes};
    uint64_t addresses[MOST_LANES];
    char *pointers[MOST_LANES];
    if (load64(&wave->scalars[SCALAR(FLAT_SCRATCH_LO)]) != SCRATCH_ADDRESS)
        raise_fault(wave, step->pc, NO_LANE, FAULT_OUT_OF_BOUNDS, "flat_scratch does not point to the wave's scratch");
    find_addresses(wave, access, addresses);
    FOR_BITS (active_lanes(wave), lane)
        pointers[lane] = scratch_pointer(&reach, (int)lane, lane, (uint64_t)sign_extend(addresses[lane], 32));
    finish(wave, step, pointers);
}

void prepare_flat_access(struct translation *translation, struct step *step)
{
    const enum instruction_class kind = instruction_class(&translation->code);
    struct memory_access *access = start_access(translation, step, FIELD_VDATA);
    access->address = source_place(translation, operand_in(translation, FIELD_VADDR));
    access->base = source_place(translation, operand_in(translation, FIELD_SADDR));
    access->has_signed_offset = target_has(translation->target, FEATURE_SIGNED_VECTOR_OFFSETS);
    if (access->detail & ACCESS_TO_LDS)
        access->scalar_offset = source_place(translation, operand_in(translation, FIELD_VDST));
    step->run = kind == INSTRUCTION_CLASS_FLAT      ? run_flat
                : kind == INSTRUCTION_CLASS_SCRATCH ? run_scratch
                                                    : run_global;
}
