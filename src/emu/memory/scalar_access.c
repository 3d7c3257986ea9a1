// Scalar loads, stores and atomic operations.
#include "emu/memory/access.h"

static void move_word(struct wave *wave, const struct step *step, void *place, size_t word)
{
    const struct memory_access *access = step->plan;
    const bool is_shared = place && access->is_coherent && access->size >= 4 && (uintptr_t)place % 4 == 0;
    uint32_t value = 0;
    if (access->writes) {
        value = wave->scalars[access->data.at + word];
        wave->has_written = true;
        if (is_shared)
            __atomic_store_n((uint32_t *)place, value, __ATOMIC_RELEASE);
        else if (place)
            store32(place, value);
        return;
    }
    if (is_shared)
        value = __atomic_load_n((uint32_t *)place, __ATOMIC_ACQUIRE);
    else if (place)
        value = access->size >= 4 ? load32(place) : access->size == 2 ? load16(place) : *(uint8_t *)place;
    wave->scalars[access->result.at + word] =
        access->detail & ACCESS_SIGNED ? (uint32_t)sign_extend(value, 8 * access->size) : value;
}

static void update_scalars(struct wave *wave, const struct reach *reach, void *place)
{
    const struct memory_access *access = reach->step->plan;
    const uint64_t mask = low_mask(8 * access->size);
    const uint64_t old = place ? update_atomically(wave, reach, NO_LANE, place, access->atomic,
                                                   load64(&wave->scalars[access->data.at]) & mask,
                                                   load64(&wave->scalars[access->second_data.at]) & mask)
                               : 0;
    if (access->result.count)
        memcpy(&wave->scalars[access->result.at], &old, access->size);
}

// The hardware drops the low bits of each part of the address.
static void run_scalar(struct wave *wave, const struct step *step)
{
    const struct memory_access *access = step->plan;
    const struct reach reach = {wave, step, access->atomic || access->size < 4 ? access->size : 4, access->writes};
    const uint64_t aligned = -(uint64_t)(access->size < 4 ? access->size : 4);
    const uint64_t offset = ((uint64_t)access->offset & aligned) +
                            ((uint64_t)scalar32(wave, &access->scalar_offset) * access->scale & aligned);
    uint64_t base = scalar64(wave, &access->base);
    uint64_t limit = 0;
    if (access->layout) {
        const struct buffer_resource resource = read_resource(wave, access);
        base = resource.base;
        limit = resource.records * (resource.stride ? resource.stride : 1);
    }
    for (uint64_t start = 0; start < access->size; start += reach.size) {
        char *place =
            access->layout && offset + start >= limit
                ? NULL
                : global_pointer(&wave->group->dispatch->space, &reach, NO_LANE, (base & aligned) + offset + start);
        if (access->atomic)
            update_scalars(wave, &reach, place);
        else
            move_word(wave, step, place, start / 4);
    }
    if (access->is_coherent && access->result.count)
        note_poll(wave);
}

void prepare_scalar_access(struct translation *translation, struct step *step)
{
    struct memory_access *access = start_access(translation, step, FIELD_SDATA);
    const struct ir_operand *offset = operand_in(translation, FIELD_SOFFSET);
    access->scalar_offset = source_place(translation, offset ? offset : operand_in(translation, FIELD_OFFSET_SGPR));
    access->base = source_place(translation, operand_in(translation, FIELD_SBASE));
    if (slot_of(translation, operand_in(translation, FIELD_SBASE))->count == 4)
        take_resource(translation, access, FIELD_SBASE);
    if (access->writes && (access->data.at == SCALAR(NULL) || access->data.count < access->size / 4))
        refuse(translation, "data that is not in registers");
    if (access->result.count && access->result.at != SCALAR_SINK && access->result.count < access->size / 4)
        refuse(translation, "a result of this size");
    step->run = run_scalar;
}
