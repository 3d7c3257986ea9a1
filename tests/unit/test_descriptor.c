#include "unit.h"

#include "object/descriptor.h"

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static struct descriptor_values random_values(const struct target *target, uint64_t *state)
{
    struct descriptor_values values = {0};
    for (size_t field = 0; field < DESCRIPTOR_FIELD_ROWS; field++) {
        const struct descriptor_field_row *row = &descriptor_field_table[field];
        const bool required = descriptor_field_is_required(field);
        const bool chosen = required || row->role == DESCRIPTOR_ROLE_WAVE32 || next_random(state) % 6 == 0;
        values.given[field] = chosen && target_meets(target, row->when);
        values.numbers[field] = next_random(state) % (required ? 128 : row->bits.width > 2 ? 8 : 2);
    }
    return values;
}

static void decoded_values_encode_to_the_same_bytes(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (size_t i = 0; i < PROCESSOR_COUNT; i++) {
        struct target target;
        target_init(&target, &processors[i]);
        for (size_t sound = 0; sound < 100;) {
            struct descriptor_values values = random_values(&target, &state);
            struct descriptor_error error;
            char bytes[DESCRIPTOR_SIZE];
            char again[DESCRIPTOR_SIZE];
            if (!descriptor_encode(&target, &values, bytes, &error))
                continue;
            descriptor_decode(&target, bytes, &values);
            if (!descriptor_encode(&target, &values, again, &error))
                fail_msg("%s: %s", processors[i].name, error.message);
            assert_memory_equal(again, bytes, DESCRIPTOR_SIZE);
            sound++;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(decoded_values_encode_to_the_same_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
