// The assembler as its callers see it: the listener, the include callback, and texts that are not padded.
#include "unit.h"

#include "asm/assemble.h"
#include "asm/source/skip.h"

struct heard {
    struct placed_instruction items[8];
    size_t count;
};

static void hear(void *context, const struct placed_instruction *placed)
{
    struct heard *heard = context;
    heard->items[heard->count++ % COUNT_OF(heard->items)] = *placed;
}

static struct object *assemble_text(struct memory *memory, const char *text, struct assemble_options options)
{
    struct target target;
    struct diagnostics diagnostics = {0};
    target_init(&target, processor_by_name(SLICE("gfx942")));
    options.target = &target;
    return assemble(memory, &(struct source_file){.name = "k.s", .text = slice_of(text)}, &options, &diagnostics);
}

static void assert_place(struct location location, const char *file, size_t line, const char *expansion)
{
    struct diagnostic place = {0};
    location_describe(location, &place);
    assert_string_equal(place.file, file);
    assert_int_equal(place.line, line);
    assert_true(slice_is(location_expansion(location), expansion));
}

static const char *read_include(void *context, const char *path, const char *from, struct source_file *out)
{
    assert_string_equal(from, "k.s");
    if (strcmp(path, "macros") != 0)
        return "there is no such text";
    *out = (struct source_file){.name = "in memory", .text = slice_of(context)};
    return NULL;
}

static void tells_the_listener_final_offsets_and_chains(struct memory *memory)
{
    struct heard heard = {0};
    const struct assemble_options options = {
        .listener = {hear, &heard},
        .includes = {read_include, "\n.macro two\n.irp n, 1, 2\n\ns_nop \\n\n.endr\n.endm"},
    };
    const char *source = ".include \"macros\"\n.space late\ntwo\n.section .other, \"ax\"\ns_endpgm\nlate = 16";
    assert_non_null(assemble_text(memory, source, options));
    assert_int_equal(heard.count, 3);
    for (size_t i = 0; i < 2; i++) {
        const struct location location = heard.items[i].location;
        assert_int_equal(heard.items[i].section, 0);
        assert_int_equal(heard.items[i].offset, 16 + 4 * i);
        assert_place(location, "in memory", 5, ".irp");
        assert_place(location_parent(location), "in memory", 3, "two");
        assert_place(location_parent(location_parent(location)), "k.s", 3, "");
    }
    assert_int_equal(heard.items[2].section, 1);
    assert_int_equal(heard.items[2].offset, 0);
    assert_string_equal(instruction_mnemonic(heard.items[2].instruction), "s_endpgm");
    assert_null(location_parent(heard.items[2].location).source);
}

static void reads_files_only_through_the_callback(struct memory *memory)
{
    const struct assemble_options options = {.includes = {read_include, "abc"}};
    const struct object *object = assemble_text(memory, ".incbin \"macros\", 1", options);
    assert_non_null(object);
    assert_int_equal(object->sections.items[0]->size, 2);
    assert_memory_equal(object->sections.items[0]->data, "bc", 2);
    assert_null(assemble_text(memory, ".incbin \"other\"", options));
    assert_null(assemble_text(memory, ".incbin \"macros\"", (struct assemble_options){0}));
}

static void finds_the_first_match_without_sse2_too(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        bytes16 matches = {0};
        for (unsigned i = 0; i < 16; i++)
            matches[i] = (signed char)-(int)(bits >> i & 1);
        assert_int_equal(match_bits_portable(matches), bits);
        assert_int_equal(match_bits(matches), bits);
        assert_int_equal(first_match(matches), __builtin_ctz(bits | 1U << 16));
    }
}

static void skips_exactly_the_bytes_of_a_name(void **state)
{
    (void)state;
    for (size_t size = 0; size < 40; size++) {
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            char text[40 + SCAN_PADDING] = {0};
            memset(text, 'a', size);
            text[size] = (char)byte;
            assert_int_equal(skip_name(text) - text, size + char_is((char)byte, CHAR_NAME));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(tells_the_listener_final_offsets_and_chains),
        MEMORY_TEST(reads_files_only_through_the_callback),
        cmocka_unit_test(finds_the_first_match_without_sse2_too),
        cmocka_unit_test(skips_exactly_the_bytes_of_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
