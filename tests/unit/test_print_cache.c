// The disassembler's fast path against the decoder and the printer: whatever it takes, they give the same.
#include "sampler.h"
#include "unit.h"

#include "syntax/fast/plain.h"
#include "syntax/fast/print_cache.h"
#include "syntax/print.h"

#include <stdlib.h>

struct trial {
    struct sampler sampler;
    struct print_cache *print_caches[2]; // The second is exact.
    size_t taken[2], wrong;
};

static bool agrees(const struct target *target, const char *bytes, bool is_exact, struct slice text, size_t size)
{
    struct instruction instruction;
    char expected[PRINT_CAPACITY];
    return decode_instruction(target, bytes, INSTRUCTION_MAX_SIZE, &instruction) == size &&
           slice_equal(text,
                       slice_between(expected, print_instruction(target, &instruction, (struct slice){0}, expected))) &&
           !form_uses_address(instruction.form) && (!is_exact || is_plainly_exact(target, &instruction));
}

static void check(struct trial *trial, const char *bytes)
{
    for (size_t is_exact = 0; is_exact < 2; is_exact++) {
        char text[PRINT_CAPACITY];
        const char *end = print_cached(trial->print_caches[is_exact], bytes, text);
        if (!end)
            continue;
        trial->taken[is_exact]++;
        const struct slice printed = slice_between(text, end);
        if (!agrees(&trial->sampler.target, bytes, is_exact, printed,
                    trial->print_caches[is_exact]->instruction.size) &&
            trial->wrong++ < 100)
            print_error("%s: %08x %08x %08x is not %.*s\n", trial->sampler.target.processor->name, load32(bytes),
                        load32(bytes + 4), load32(bytes + 8), SLICE_ARGS(printed));
    }
}

// The instruction with other bytes after it, and then with one bit changed.
static void check_sample(struct trial *trial, const struct instruction *instruction)
{
    unsigned char bytes[INSTRUCTION_MAX_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random_bits(&trial->sampler);
    memcpy(bytes, instruction->words, instruction->size);
    check(trial, (const char *)bytes);
    for (int i = 0; i < 4; i++) {
        const unsigned bit = random_below(&trial->sampler, (size_t)8 * instruction->size);
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        check(trial, (const char *)bytes);
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
}

static void check_forms(struct trial *trial, size_t samples)
{
    struct sampler *sampler = &trial->sampler;
    for (size_t i = 0; i < 2; i++) {
        print_cache_set_target(trial->print_caches[i], &sampler->target);
        trial->taken[i] = 0;
    }
    for (size_t number = 0; number < sampler->form_count; number++) {
        struct instruction instruction;
        for (size_t i = 0; i < samples && can_sample(sampler, sampler->forms[number]); i++)
            if (sample_instruction(sampler, sampler->forms[number], &instruction))
                check_sample(trial, &instruction);
    }
    assert_true(trial->taken[0] > trial->taken[1] && trial->taken[1] > sampler->form_count / 4);
}

static void cached_instructions_print_the_same(struct memory *memory)
{
    const char *const asked = getenv("WAVESMITH_SAMPLES");
    const size_t samples = asked ? strtoul(asked, NULL, 10) : 8;
    struct trial trial = {0};
    for (size_t i = 0; i < SAMPLED_TARGET_COUNT; i++) {
        assert_true(sampler_init(&trial.sampler, sampled_targets[i][0], sampled_targets[i][1], i));
        trial.print_caches[0] = print_cache_create(memory, false);
        trial.print_caches[1] = print_cache_create(memory, true);
        check_forms(&trial, samples);
    }
    assert_int_equal(trial.wrong, 0);
}

static void follows_a_change_of_wave_size(struct memory *memory)
{
    struct target target;
    target_init(&target, processor_by_name(SLICE("gfx1030")));
    struct print_cache *cache = print_cache_create(memory, true);
    const uint32_t words[INSTRUCTION_MAX_WORDS] = {0x02000501};
    for (size_t wave64 = 0; wave64 < 2; wave64++) {
        target_set_feature(&target, FEATURE_WAVE64, wave64);
        print_cache_set_target(cache, &target);
        char text[PRINT_CAPACITY];
        char *end = print_cached(cache, (const char *)words, text);
        assert_true(end && slice_is(slice_between(text, end), wave64 ? "v_cndmask_b32_e32 v0, v1, v2, vcc"
                                                                     : "v_cndmask_b32_e32 v0, v1, v2, vcc_lo"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(cached_instructions_print_the_same),
        MEMORY_TEST(follows_a_change_of_wave_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
