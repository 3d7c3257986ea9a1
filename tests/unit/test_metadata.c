#include "unit.h"

#include "object/metadata/metadata.h"

static struct slice packed(struct memory *memory, const struct metadata *root)
{
    struct buffer out = {.memory = memory};
    metadata_to_msgpack(root, &out);
    return buffer_slice(&out);
}

// MessagePack to YAML and back.
static void assert_comes_back(struct memory *memory, struct slice bytes)
{
    struct metadata root;
    struct buffer yaml = {.memory = memory};
    assert_true(metadata_from_msgpack(memory, bytes, &root));
    assert_true(metadata_to_yaml(&root, &yaml));
    if (!metadata_from_yaml(memory, buffer_slice(&yaml), NULL, &root) || !slice_equal(packed(memory, &root), bytes))
        fail_msg("this reads as something else:\n%s", buffer_text(&yaml));
}

static void assert_string_comes_back(struct memory *memory, struct slice text)
{
    const struct metadata string = {.kind = METADATA_STRING, .text = text};
    struct metadata_entry entry = {string, string};
    assert_comes_back(memory, packed(memory, &(struct metadata){.kind = METADATA_MAP, .entries = &entry, .count = 1}));
}

static void every_short_string_stays_text(struct memory *memory)
{
    static const char alphabet[] = "a1e.-:#;/*'\"\\ \t\n,[{!&?|\x7f";
    enum { LETTERS = sizeof alphabet }; // With the NUL.
    for (size_t size = 0, count = 1; size <= 3; size++, count *= LETTERS) {
        for (size_t i = 0; i < count; i++) {
            const char text[] = {alphabet[i % LETTERS], alphabet[i / LETTERS % LETTERS],
                                 alphabet[i / LETTERS / LETTERS]};
            assert_string_comes_back(memory, (struct slice){text, size});
        }
    }
}

static void words_with_a_meaning_stay_text(struct memory *memory)
{
    static const char *const words[] = {"true",
                                        "null",
                                        "0x10",
                                        "inf",
                                        "nan",
                                        "--- a",
                                        "... a",
                                        "\xc2\x85",
                                        "\xe2\x80\xa8",
                                        "\xef\xbb\xbf",
                                        "é",
                                        "a: b",
                                        ".end_amdgpu_metadata"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_string_comes_back(memory, slice_of(words[i]));
}

static void every_kind_of_value_comes_back(struct memory *memory)
{
    assert_comes_back(memory, SLICE("\x9b\xc0\xc2\xc3\xff\x90\x80\x91\x90\xcf\xff\xff\xff\xff\xff\xff\xff\xff"
                                    "\xca\x3f\x80\x00\x01\xcb\x7f\xe0\0\0\0\0\0\x01\x82\xff\x01\x02\x91\x81\x01\x02"));
}

static void the_deepest_nesting_can_be_read_again(struct memory *memory)
{
    char text[2 * METADATA_DEPTH_LIMIT + 3];
    memset(text, '[', METADATA_DEPTH_LIMIT + 1);
    text[METADATA_DEPTH_LIMIT + 1] = '1';
    memset(text + METADATA_DEPTH_LIMIT + 2, ']', METADATA_DEPTH_LIMIT + 1);
    struct metadata root;
    assert_false(metadata_from_yaml(memory, (struct slice){text, sizeof text}, NULL, &root));
    assert_true(metadata_from_yaml(memory, (struct slice){text + 1, sizeof text - 2}, NULL, &root));
    assert_comes_back(memory, packed(memory, &root));
}

static void the_check_takes_a_tree_without_texts(struct memory *memory)
{
    struct metadata root;
    assert_true(metadata_from_msgpack(memory,
                                      SLICE("\x81\xad"
                                            "amdhsa.printf\x91\xca\x3f\x80\0\0"),
                                      &root));
    assert_false(metadata_check(&root, NULL));
}

static void what_has_no_form_is_refused(struct memory *memory)
{
    struct metadata root;
    struct buffer yaml = {.memory = memory};
    assert_false(metadata_from_msgpack(memory, SLICE("\x92\x01"), &root));
    assert_false(metadata_from_msgpack(memory, SLICE("\xc1"), &root));
    assert_false(metadata_from_msgpack(memory, SLICE("\xdd\xff\xff\xff\xff"), &root));
    assert_true(metadata_from_msgpack(memory, SLICE("\xa1\xff"), &root));
    assert_false(metadata_to_yaml(&root, &yaml));
    assert_true(metadata_from_msgpack(memory, SLICE("\x81\x90\x01"), &root));
    assert_false(metadata_to_yaml(&root, &yaml));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(every_short_string_stays_text),  MEMORY_TEST(words_with_a_meaning_stay_text),
        MEMORY_TEST(every_kind_of_value_comes_back), MEMORY_TEST(the_deepest_nesting_can_be_read_again),
        MEMORY_TEST(what_has_no_form_is_refused),    MEMORY_TEST(the_check_takes_a_tree_without_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
