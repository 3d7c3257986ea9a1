// Scanning, looking up, suggesting and escaping names.
#include "unit.h"

#include "base/escape.h"
#include "base/name_map.h"
#include "base/scan.h"
#include "base/suggest.h"

static void map_finds_exactly_what_was_put_in(struct memory *memory)
{
    // Prefixes of one text: every size that the hash treats apart, and keys that differ only in size.
    static char text[2000];
    memset(text, 'a', sizeof text);
    struct name_map map = {0};
    assert_null(name_map_get(&map, SLICE("a")));
    for (size_t size = 0; size < sizeof text; size += 2)
        *name_map_slot(memory, &map, (struct slice){text, size}) = text + size;
    assert_ptr_equal(*name_map_slot(memory, &map, SLICE("aa")), text + 2);
    assert_int_equal(map.count, sizeof text / 2);
    for (size_t size = 0; size < sizeof text; size++)
        assert_ptr_equal(name_map_get(&map, (struct slice){text, size}), size % 2 ? NULL : text + size);
}

static const char *suggest(struct memory *memory, const char *typed)
{
    static const char *const known[] = {"v_add_f16", "v_add_f32", "s_endpgm", "v1"};
    struct suggestion suggestion = {.typed = slice_of(typed)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&suggestion, slice_of(known[i]));
    return slice_copy(memory, suggestion.best);
}

static void suggests_the_nearest_name_if_it_is_near(struct memory *memory)
{
    assert_string_equal(suggest(memory, "v_add_f23"), "v_add_f32");
    assert_string_equal(suggest(memory, "s_endpg"), "s_endpgm");
    assert_string_equal(suggest(memory, "vv1"), "v1");
    assert_string_equal(suggest(memory, "s_barrier"), "");
    assert_string_equal(suggest(memory, ""), "");
}

static void scans_names_blanks_and_comments(struct memory *memory)
{
    const char *p = skip_blanks(padded_text(memory, " \t/* one\ntwo */ .L$a_1+2"));
    assert_true(slice_is(scan_name(p), ".L$a_1"));
    assert_int_equal(scan_name(padded_text(memory, "1a")).size, 0);
    assert_string_equal(skip_blanks(padded_text(memory, " /*/ open")), "/*/ open");

    static const char *const ends[] = {"", "\n", "\r\n", "; a", "// a"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        assert_true(at_statement_end(padded_text(memory, ends[i])));
    assert_false(at_statement_end(padded_text(memory, "/ 2")));
}

static void escapes_what_a_terminal_would_act_on(struct memory *memory)
{
    assert_string_equal(printable(memory, SLICE("caf\xc3\xa9 \xf0\x9f\x8c\x8a")), "caf\xc3\xa9 \xf0\x9f\x8c\x8a");
    assert_string_equal(printable(memory, SLICE("\033[2J\n\0")), "\\x1b[2J\\x0a\\x00");
    assert_string_equal(printable(memory, SLICE("\xc2\x9b")), "\\xc2\\x9b");          // A C1 control.
    assert_string_equal(printable(memory, SLICE("\xe0\x80\xaf")), "\\xe0\\x80\\xaf"); // An overlong slash.
    assert_string_equal(printable(memory, SLICE("\xe2\x82")), "\\xe2\\x82");          // Cut short.

    struct buffer quoted = {.memory = memory};
    append_quoted(&quoted, SLICE("a\"\\\n\xff"));
    assert_string_equal(buffer_text(&quoted), "\"a\\\"\\\\\\n\\377\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(map_finds_exactly_what_was_put_in),
        MEMORY_TEST(suggests_the_nearest_name_if_it_is_near),
        MEMORY_TEST(scans_names_blanks_and_comments),
        MEMORY_TEST(escapes_what_a_terminal_would_act_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
