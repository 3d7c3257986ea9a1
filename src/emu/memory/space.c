#include "emu/memory/space.h"

#include "emu/group.h"

#include <inttypes.h>

static uint64_t region_address(uint64_t index)
{
    return (index + FIRST_REGION) << REGION_SHIFT;
}

uint64_t add_region(struct memory *memory, struct address_space *space, struct region region)
{
    *VECTOR_PUSH(memory, space->regions) = region;
    return region_address(space->regions.count - 1);
}

static const char *verb(const struct reach *reach)
{
    return reach->writes ? "writes" : "reads";
}

static _Noreturn void miss(const struct reach *reach, int lane, int64_t offset, const char *name, uint64_t size)
{
    raise_fault(reach->wave, reach->step->pc, lane, FAULT_OUT_OF_BOUNDS,
                "this %s %u bytes at offset %" PRId64 " of %s, which has %" PRIu64 " bytes", verb(reach), reach->size,
                offset, name, size);
}

char *scratch_pointer(const struct reach *reach, int lane, size_t owner, uint64_t offset)
{
    const uint32_t size = reach->wave->group->dispatch->scratch_size;
    if (offset > size || reach->size > size - offset)
        miss(reach, lane, (int64_t)offset, "the lane's scratch", size);
    return reach->wave->scratch + owner * size + offset;
}

char *lds_pointer(const struct reach *reach, int lane, uint32_t offset)
{
    const struct group *group = reach->wave->group;
    if ((uint64_t)offset + reach->size <= group->dispatch->lds_size)
        return group->lds + offset;
    if (group->dispatch->checks)
        miss(reach, lane, (int32_t)offset, "LDS", group->dispatch->lds_size);
    return NULL;
}

char *unusual_pointer(const struct reach *reach, int lane, uint64_t address)
{
    const struct wave *wave = reach->wave;
    const struct address_space *space = &wave->group->dispatch->space;
    if (address - SCRATCH_ADDRESS < LARGEST_REGION) {
        const uint64_t word = (address - SCRATCH_ADDRESS) / 4;
        if (reach->size > 4)
            raise_fault(wave, reach->step->pc, lane, FAULT_UNSUPPORTED,
                        "a wide access to scratch that is not swizzled has no meaning yet");
        return scratch_pointer(reach, lane, word % wave->lanes, word / wave->lanes * 4 + address % 4);
    }
    const uint64_t index = ((address + LARGEST_REGION) >> REGION_SHIFT) - FIRST_REGION;
    if (index >= space->regions.count)
        raise_fault(wave, reach->step->pc, lane, FAULT_OUT_OF_BOUNDS,
                    "this %s %u bytes at address 0x%" PRIx64 ", which is near no buffer", verb(reach), reach->size,
                    address);
    const struct region *region = &space->regions.items[index];
    const uint64_t offset = address - region_address(index);
    if (offset < region->size && reach->size <= region->size - offset)
        raise_fault(wave, reach->step->pc, lane, FAULT_OUT_OF_BOUNDS,
                    "this writes %u bytes at offset %" PRIu64 " of %s, which can only be read there", reach->size,
                    offset, region->name);
    miss(reach, lane, (int64_t)offset, region->name, region->size);
}
