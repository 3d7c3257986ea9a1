// Digits and bit helpers.
#include "unit.h"

#include "base/bytes.h"
#include "base/digits.h"
#include "base/scan.h"

#include <inttypes.h>
#include <stdio.h>

static void check_against_printf(uint64_t value)
{
    char ours[DIGITS_CAPACITY + 1];
    char expected[DIGITS_CAPACITY];
    *put_unsigned(ours, value) = '\0';
    snprintf(expected, sizeof expected, "%" PRIu64, value);
    assert_string_equal(ours, expected);
    *put_signed(ours, (int64_t)value) = '\0';
    snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
    assert_string_equal(ours, expected);
    *put_hex(ours, value) = '\0';
    snprintf(expected, sizeof expected, "0x%" PRIx64, value);
    assert_string_equal(ours, expected);
}

static void digits_are_right_around_every_power(void **state)
{
    (void)state;
    uint64_t ten = 1;
    for (uint64_t two = 1; two; two *= 2, ten *= 10) {
        for (uint64_t step = 0; step < 3; step++) {
            check_against_printf(two + step - 1);
            check_against_printf(ten + step - 1);
            check_against_printf(1 - step - two);
        }
    }
}

static void knows_the_hexadecimal_digits(void **state)
{
    (void)state;
    unsigned digit_count = 0;
    for (int c = 0; c < 256; c++)
        digit_count += hex_digit_value((char)c) < 16;
    assert_int_equal(digit_count, 22);
    assert_int_equal(hex_digit_value('9'), 9);
    assert_int_equal(hex_digit_value('a'), 10);
    assert_int_equal(hex_digit_value('F'), 15);
}

static void ranges_end_where_they_should(void **state)
{
    (void)state;
    assert_true(fits_signed(-128, 8) && fits_signed(127, 8) && fits_signed(INT64_MIN, 64));
    assert_false(fits_signed(-129, 8) || fits_signed(128, 8));
    assert_true(fits_unsigned(255, 8) && fits_unsigned(-1, 64));
    assert_false(fits_unsigned(256, 8) || fits_unsigned(-1, 63));
    assert_int_equal(sign_extend(0x1ff80, 8), -128);
    assert_int_equal(align_up(256, 256), 256);
    assert_int_equal(align_up(257, 256), 512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_are_right_around_every_power),
        cmocka_unit_test(knows_the_hexadecimal_digits),
        cmocka_unit_test(ranges_end_where_they_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
