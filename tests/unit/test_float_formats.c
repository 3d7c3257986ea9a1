// Every code of every narrow float format, and every place between two codes where rounding changes.
#include "unit.h"

#include "emu/numbers/formats.h"

#include <math.h>

struct known_format {
    struct float_format format;
    double least, largest;
    uint32_t nan_count, overflow;
};

#define KNOWN_FORMATS                                                                                                  \
    {                                                                                                                  \
        {FLOAT_F16, 0x1p-24, 65504, 2046, 0x7c00},                                                                     \
        {FLOAT_BF16, 0x1p-133, 0x1.fep127, 254, 0x7f80},                                                               \
        {FLOAT_FP8, 0x1p-9, 448, 2, 0x7f},                                                                             \
        {FLOAT_BF8, 0x1p-16, 57344, 6, 0x7c},                                                                          \
        {FLOAT_FP8_FNUZ, 0x1p-10, 240, 1, 0x80},                                                                       \
        {FLOAT_BF8_FNUZ, 0x1p-17, 57344, 1, 0x80},                                                                     \
        {FLOAT_FP6, 0.125, 7.5, 0, 0x1f},                                                                              \
        {FLOAT_BF6, 0.0625, 28, 0, 0x1f},                                                                              \
        {FLOAT_FP4, 0.5, 6, 0, 7},                                                                                     \
        {FLOAT_E5M3, 0x1p-17, 114688, 2, 0xff},                                                                        \
    }

// Goes on past the largest code, as if the format did.
static double value_of(uint32_t code, struct float_format format)
{
    const uint32_t one = 1U << format.fraction_bits, exponent = code / one;
    return ldexp(code % one + (exponent ? one : 0),
                 (exponent ? (int)exponent : 1) - format.bias - format.fraction_bits);
}

static void every_code_widens_to_its_value(void **state)
{
    (void)state;
    const struct known_format all[] = KNOWN_FORMATS;
    for (const struct known_format *known = all; known < all + COUNT_OF(all); known++) {
        const struct float_format format = known->format;
        const uint32_t sign = format_sign(format);
        assert_true(widen_float(1, format) == known->least);
        assert_true(widen_float(format_largest(format), format) == known->largest);
        uint32_t nan_count = 0;
        for (uint32_t code = 0; code < 2 * sign; code++) {
            const float value = widen_float(code | 0xabcd0000, format);
            const uint32_t back = narrow_float(value, format, ROUND_NEAREST_EVEN, false);
            if (isnan(value)) {
                nan_count++;
                assert_true(isnan(widen_float(back, format)));
                continue;
            }
            assert_int_equal(back, code);
            assert_int_equal(f32_bits(value) >> 31, code / sign);
            assert_true(fabsf(value) ==
                        (code % sign == known->overflow && isinf(value) ? INFINITY : value_of(code % sign, format)));
            const bool is_denormal = fabsf(value) < value_of(1U << format.fraction_bits, format);
            assert_int_equal(flush_code(code, format), is_denormal ? code & sign : code);
        }
        assert_int_equal(nan_count, known->nan_count);
    }
}

static uint32_t signed_code(const struct known_format *known, uint32_t code, bool is_negative, bool saturate)
{
    const uint32_t largest = format_largest(known->format);
    code = code <= largest ? code : saturate ? largest : known->overflow;
    return is_negative && (code || known->nan_count != 1) ? code | format_sign(known->format) : code;
}

// `value` lies strictly between the codes `below` and `below + 1`.
static void check_between(const struct known_format *known, double value, uint32_t below, uint32_t nearest)
{
    const uint32_t inward = below < format_largest(known->format) ? below : format_largest(known->format);
    for (unsigned way = 0; way < 16; way++) {
        const enum rounding rounding = way & 3;
        const bool is_negative = way & 4, saturate = way & 8;
        const uint32_t code = rounding == ROUND_NEAREST_EVEN                      ? nearest
                              : rounding == (is_negative ? ROUND_DOWN : ROUND_UP) ? below + 1
                                                                                  : inward;
        if (narrow_double(is_negative ? -value : value, known->format, rounding, saturate) !=
            signed_code(known, code, is_negative, saturate))
            fail_msg("%a is rounded wrongly in way %u to a format whose largest is %g", value, way, known->largest);
    }
}

static void every_gap_rounds_in_every_mode(void **state)
{
    (void)state;
    const struct known_format all[] = KNOWN_FORMATS;
    for (const struct known_format *known = all; known < all + COUNT_OF(all); known++) {
        const uint32_t largest = format_largest(known->format);
        for (uint32_t code = 0; code <= largest; code++) {
            const double low = value_of(code, known->format), high = value_of(code + 1, known->format);
            const double middle = (low + high) / 2;
            check_between(known, nextafter(low, high), code, code);
            check_between(known, nextafter(middle, low), code, code);
            check_between(known, middle, code, code + code % 2);
            check_between(known, nextafter(middle, high), code, code + 1);
            check_between(known, nextafter(high, low), code, code + 1);
        }
        check_between(known, 1e300, largest + 1, largest + 1);
        assert_int_equal(narrow_double(INFINITY, known->format, ROUND_TO_ZERO, true), known->overflow);
    }
}

static void nans_stay_nans_and_scales_are_powers_of_two(void **state)
{
    (void)state;
    assert_int_equal(narrow_double(f64_from_bits(F64_INFINITY | 1), FLOAT_F16, ROUND_TO_ZERO, true), 0x7e00);
    assert_int_equal(f16_from_f32(f32_from_bits(0xff802000)), 0xfe01);
    assert_int_equal(bf16_from_f32(f32_from_bits(0x7fffffff)), 0x7fff);
    for (uint32_t code = 0; code < 255; code++)
        assert_true(widen_e8m0(code | 0x100) == ldexp(1, (int)code - 127));
    assert_true(isnan(widen_e8m0(255)));
    assert_int_equal(f32_bits(flush_f32(-0x1p-127F)), F32_SIGN);
    assert_true(flush_f32(0x1p-126F) == 0x1p-126F && flush_f64(0x1p-1023) == 0 && flush_f64(0x1p-1022) == 0x1p-1022);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_widens_to_its_value),
        cmocka_unit_test(every_gap_rounds_in_every_mode),
        cmocka_unit_test(nans_stay_nans_and_scales_are_powers_of_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
