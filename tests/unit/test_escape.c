#include "unit.h"

#include "base/escape.h"

static void quotes_any_bytes_as_ascii(struct memory *memory)
{
    struct buffer text = {.memory = memory};
    append_quoted(&text, SLICE("a\"\\\n\t\0"
                               "1\xff"));
    assert_string_equal(buffer_text(&text), "\"a\\\"\\\\\\n\\t\\0001\\377\"");
}

static void keeps_utf8_that_prints(struct memory *memory)
{
    assert_string_equal(printable(memory, SLICE("\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\\")),
                        "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\\");
}

static void escapes_controls_and_broken_utf8(struct memory *memory)
{
    assert_string_equal(printable(memory, SLICE("\033\177\xc2\x9b")), "\\x1b\\x7f\\xc2\\x9b");
    assert_string_equal(printable(memory, SLICE("\xe2\x80\xa8")), "\\xe2\\x80\\xa8");
    assert_string_equal(printable(memory, SLICE("\xc0\xaf\xed\xa0\x80")), "\\xc0\\xaf\\xed\\xa0\\x80");
    assert_string_equal(printable(memory, SLICE("\xe2\x82")), "\\xe2\\x82");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(quotes_any_bytes_as_ascii),
        MEMORY_TEST(keeps_utf8_that_prints),
        MEMORY_TEST(escapes_controls_and_broken_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
