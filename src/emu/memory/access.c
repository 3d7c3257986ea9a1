#include "emu/memory/access.h"

// Every cache policy is taken. Some of them ask for data that other groups can see.
static bool take_cache_policy(struct translation *translation)
{
    static const uint8_t hints[] = {FIELD_SLC, FIELD_NT, FIELD_TH, FIELD_NV, FIELD_RETURNS};
    static const uint8_t scopes[] = {FIELD_GLC, FIELD_DLC, FIELD_SCC, FIELD_SC0, FIELD_SC1, FIELD_SCOPE};
    bool is_coherent = false;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        take_modifier(translation, hints[i], 0);
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        is_coherent |= take_modifier(translation, scopes[i], 0) != 0;
    return is_coherent;
}

struct memory_access *start_access(struct translation *translation, struct step *step, enum field data)
{
    const struct target *target = translation->target;
    struct memory_access *access = MEMORY_NEW(translation->memory, struct memory_access);
    access->detail = step->with.detail | (take_modifier(translation, FIELD_LDS, 0) ? ACCESS_TO_LDS : 0);
    access->size = access->detail & ACCESS_SIZE_MASK;
    access->atomic = (enum atomic)(access->detail >> ACCESS_ATOMIC_SHIFT);
    access->writes = !form_has_trait(translation->code.form, TRAIT_LOADS);
    access->is_coherent = take_cache_policy(translation);
    // With error correction a register is written whole. Code for any setting must expect that.
    access->keeps_other_half = target->sramecc == SETTING_UNSUPPORTED || target->sramecc == SETTING_OFF;
    access->result = step->result;
    if (access->writes)
        access->data = source_place(translation, operand_in(translation, data));
    access->second_data = access->data;
    if (access->atomic == ATOMIC_COMPARE_SWAP)
        access->second_data.at += access->size / 4 * (access->data.is_vector ? translation->machine->lanes : 1);
    take_modifier(translation, FIELD_OFFSET, 0);
    access->offset = memory_offset_of(target, &translation->code);
    access->scale = take_modifier(translation, FIELD_SCALE_OFFSET, 0) ? access->size : 1;
    step->plan = access;
    return access;
}

INLINED uint32_t load_word(const void *from, bool is_coherent)
{
    if (is_coherent && (uintptr_t)from % 4 == 0)
        return __atomic_load_n((const uint32_t *)from, __ATOMIC_ACQUIRE);
    return load32(from);
}

// Most processors need no cache policy for a store that another group is to see.
INLINED void store_word(void *to, uint32_t value)
{
    if ((uintptr_t)to % 4 == 0)
        __atomic_store_n((uint32_t *)to, value, __ATOMIC_RELEASE);
    else
        store32(to, value);
}

INLINED void load_words(const struct wave *wave, char *const pointers[], uint32_t *rows, size_t words, bool is_coherent)
{
    static const _Alignas(4) char zeros[16];
    const size_t lanes = wave->lanes;
    FOR_BITS (active_lanes(wave), lane) {
        const char *from = pointers[lane] ? pointers[lane] : zeros;
        for (size_t word = 0; word < words; word++)
            rows[word * lanes + lane] = load_word(from + 4 * word, is_coherent);
    }
}

static void load_part(const struct wave *wave, const struct memory_access *access, char *const pointers[],
                      uint32_t *row)
{
    const bool is_half = access->detail & (ACCESS_LOW_HALF | ACCESS_HIGH_HALF);
    const unsigned low = access->detail & ACCESS_HIGH_HALF ? 16 : 0;
    const uint32_t written = is_half ? (uint32_t)UINT16_MAX << low : UINT32_MAX;
    const uint32_t kept = access->keeps_other_half ? ~written : 0;
    const uint32_t sign = access->detail & ACCESS_SIGNED ? 1U << (8 * access->size - 1) : 0;
    FOR_BITS (active_lanes(wave), lane) {
        const char *from = pointers[lane];
        const uint32_t value = !from ? 0 : access->size == 1 ? (uint8_t)*from : load16(from);
        row[lane] = (((value ^ sign) - sign) << low & written) | (row[lane] & kept);
    }
}

static void load(struct wave *wave, const struct memory_access *access, char *const pointers[], size_t first_word,
                 unsigned size)
{
    uint32_t *rows = access->detail & ACCESS_TO_LDS ? wave->staging->result : vector_rows(wave, &access->result);
    rows += first_word * wave->lanes;
    if (access->is_coherent)
        note_poll(wave);
    if (size < 4)
        load_part(wave, access, pointers, rows);
    else if (access->is_coherent || size == 12)
        load_words(wave, pointers, rows, size / 4, access->is_coherent);
    else if (size == 4)
        load_words(wave, pointers, rows, 1, false);
    else if (size == 8)
        load_words(wave, pointers, rows, 2, false);
    else
        load_words(wave, pointers, rows, 4, false);
}

static void store(struct wave *wave, const struct memory_access *access, char *const pointers[], const uint32_t *rows,
                  unsigned size)
{
    const size_t lanes = wave->lanes;
    const unsigned low = access->detail & ACCESS_HIGH_HALF ? 16 : 0;
    wave->has_written = true;
    FOR_BITS (active_lanes(wave), lane) {
        char *const to = pointers[lane];
        if (!to)
            continue;
        if (size == 1)
            *to = (char)(rows[lane] >> low);
        else if (size == 2)
            store16(to, (uint16_t)(rows[lane] >> low));
        for (size_t word = 0; word < size / 4; word++)
            store_word(to + 4 * word, rows[word * lanes + lane]);
    }
}

static uint64_t lane_value(const struct wave *wave, const struct operand_place *place, size_t lane, unsigned size)
{
    const uint32_t *rows = vector_rows(wave, place);
    return rows[lane] | (size == 8 ? (uint64_t)rows[wave->lanes + lane] << 32 : 0);
}

static void update(struct wave *wave, const struct step *step, char *const pointers[])
{
    const struct memory_access *access = step->plan;
    const struct reach reach = {wave, step, access->size, true};
    FOR_BITS (active_lanes(wave), lane) {
        const uint64_t old = !pointers[lane]
                                 ? 0
                                 : update_atomically(wave, &reach, (int)lane, pointers[lane], access->atomic,
                                                     lane_value(wave, &access->data, lane, access->size),
                                                     lane_value(wave, &access->second_data, lane, access->size));
        for (size_t word = 0; access->result.count && word < access->size / 4; word++)
            vector_rows(wave, &access->result)[word * wave->lanes + lane] = (uint32_t)(old >> 32 * word);
    }
    if (access->result.count)
        note_poll(wave);
}

void transfer(struct wave *wave, const struct step *step, char *const pointers[], size_t first_word, unsigned size)
{
    const struct memory_access *access = step->plan;
    if (access->atomic)
        update(wave, step, pointers);
    else if (!access->writes)
        load(wave, access, pointers, first_word, size);
    else if (access->detail & ACCESS_PAIR && first_word)
        store(wave, access, pointers, vector_rows(wave, &access->second_data), size);
    else
        store(wave, access, pointers, vector_rows(wave, &access->data) + first_word * wave->lanes, size);
}

// An asynchronous load has an address for each lane. Others fill a word, or four, for each lane from M0 on.
void copy_to_lds(struct wave *wave, const struct step *step)
{
    enum { M0_ADDRESS_BITS = 18 };
    const struct memory_access *access = step->plan;
    const bool has_addresses = access->scalar_offset.is_vector;
    const struct reach reach = {wave, step, has_addresses || access->size > 4 ? access->size : 4, true};
    const uint64_t first = wave->scalars[SCALAR(M0)] & low_mask(M0_ADDRESS_BITS);
    char *pointers[MOST_LANES];
    FOR_BITS (active_lanes(wave), lane) {
        const uint64_t address =
            has_addresses ? vector_rows(wave, &access->scalar_offset)[lane] : first + lane * (reach.size > 4 ? 16 : 4);
        pointers[lane] = lds_pointer(&reach, (int)lane, (uint32_t)(address + (uint64_t)access->offset));
    }
    store(wave, access, pointers, wave->staging->result, reach.size);
}
