// The addresses of LDS instructions.
#include "emu/memory/access.h"

static void find_pointers(const struct wave *wave, const struct step *step, int64_t offset, char *pointers[])
{
    const struct memory_access *access = step->plan;
    const struct reach reach = {wave, step, access->size, access->writes};
    const uint32_t *addresses = vector_rows(wave, &access->address);
    char *const lds = wave->group->lds;
    const int64_t last = (int64_t)wave->group->dispatch->lds_size - access->size;
    if (access->detail & ACCESS_BY_LANE) {
        enum { M0_ADDRESS_BITS = 20 };
        uint32_t *row = wave->staging->mask;
        FOR_LANES (wave->lanes, lane)
            row[lane] = (uint32_t)((wave->scalars[SCALAR(M0)] & low_mask(M0_ADDRESS_BITS)) + 4 * lane);
        addresses = row;
    }
    FOR_BITS (active_lanes(wave), lane) {
        const uint32_t address = addresses[lane] + (uint32_t)offset;
        pointers[lane] = USUALLY(address <= last) ? lds + address : lds_pointer(&reach, (int)lane, address);
    }
}

static void run_lds(struct wave *wave, const struct step *step)
{
    const struct memory_access *access = step->plan;
    const bool is_pair = access->detail & ACCESS_PAIR;
    char *pointers[2][MOST_LANES];
    find_pointers(wave, step, access->offset, pointers[0]);
    if (is_pair)
        find_pointers(wave, step, access->second_offset, pointers[1]);
    transfer(wave, step, pointers[0], 0, access->size);
    if (is_pair)
        transfer(wave, step, pointers[1], access->size / 4, access->size);
}

void prepare_lds_access(struct translation *translation, struct step *step)
{
    const bool compares_first = step->with.detail & ACCESS_COMPARES_FIRST;
    const struct ir_operand *second = operand_in(translation, compares_first ? FIELD_DATA0 : FIELD_DATA1);
    struct memory_access *access = start_access(translation, step, compares_first ? FIELD_DATA1 : FIELD_DATA0);
    if (second)
        access->second_data = source_place(translation, second);
    if (!(access->detail & ACCESS_BY_LANE))
        access->address = source_place(translation, operand_in(translation, FIELD_ADDR));
    if (access->detail & ACCESS_PAIR) {
        const int64_t unit = access->size * (access->detail & ACCESS_STRIDE64 ? 64 : 1);
        access->offset = unit * take_modifier(translation, FIELD_OFFSET0, 0);
        access->second_offset = unit * take_modifier(translation, FIELD_OFFSET1, 0);
    }
    step->run = run_lds;
}
