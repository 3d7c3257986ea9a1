// Options, ownership and metadata, as only C sees them. tests/library/test_python.py covers the rest of these calls.
#include "api_test.h"

static void the_first_error_needs_no_callback(void **state)
{
    (void)state;
    static const char source[] = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.warning\n  .byte 256\n.err\n";
    ws_error error;
    ws_buffer output;
    ws_assemble_options options = {.size = sizeof options, .name = "k.s", .first_error = &error};
    assert_int_equal(ws_assemble(source, strlen(source), &options, &output), WS_BAD_INPUT);
    assert_string_equal(error.message, "k.s:3:9: 256 does not fit in 1 byte, whose range is -128 to 255");
    assert_int_equal(error.column, 9);
    assert_int_equal(ws_assemble(source, strcspn(source, "\n"), &options, &output), WS_OK);
    assert_string_equal(error.message, "");
    ws_buffer_free(&output);
    options.dwarf_version = 6;
    assert_int_equal(ws_assemble(source, strlen(source), &options, &output), WS_BAD_ARGUMENT);
    assert_string_equal(error.message, "there is no such DWARF version");
    const ws_read_options reading = {.size = sizeof reading, .name = "k.o", .first_error = &error};
    assert_int_equal(ws_disassemble(source, strlen(source), &reading, &output), WS_BAD_INPUT);
    assert_memory_equal(error.message, "k.o: ", strlen("k.o: "));
}

static void options_of_other_versions_work(void **state)
{
    (void)state;
    const ws_file source = read_example_kernel();
    ws_buffer output;
    struct {
        ws_assemble_options known;
        uint64_t future;
    } newer = {.known.size = sizeof newer};
    assert_int_equal(ws_assemble(source.data, source.size, &newer.known, &output), WS_OK);
    assert_memory_equal(output.data, "\177ELF", 4);
    assert_int_equal(output.data[output.size], '\0');
    ws_buffer_free(&output);
    assert_null(output.data);

    newer.future = 1;
    assert_int_equal(ws_assemble(source.data, source.size, &newer.known, &output), WS_BAD_ARGUMENT);
    assert_null(output.data);

    const ws_assemble_options older = {.size = offsetof(ws_assemble_options, max_section_size), .max_section_size = 1};
    assert_int_equal(ws_assemble(source.data, source.size, &older, &output), WS_OK);
    ws_buffer_free(&output);

    const ws_assemble_options bad[] = {{0},
                                       {.size = sizeof *bad, .flags = 1U << 31},
                                       {.size = sizeof *bad, .flags = WS_ALLOW_UNDEFINED | WS_FORBID_UNDEFINED},
                                       {.size = sizeof *bad, .flags = WS_LIST_BYTES, .output = WS_OUTPUT_LISTING},
                                       {.size = sizeof *bad, .flags = WS_REQUIRE_CLEAN, .output = WS_OUTPUT_LISTING},
                                       {.size = sizeof *bad, .triple = "x86_64-linux-gnu"},
                                       {.size = sizeof *bad, .dwarf_version = 6}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(ws_assemble(source.data, source.size, &bad[i], &output), WS_BAD_ARGUMENT);
    const ws_assemble_options one_source = {.size = sizeof one_source, .output = WS_OUTPUT_LISTING};
    assert_int_equal(ws_assemble_files((ws_file[]){source, source}, 2, &one_source, &output), WS_BAD_ARGUMENT);
    assert_int_equal(ws_assemble_files(NULL, 0, NULL, &output), WS_BAD_ARGUMENT);
    assert_int_equal(ws_describe(WS_TOPIC_ENCODING, "0", NULL, &output), WS_BAD_ARGUMENT);
    assert_int_equal(ws_describe(WS_TOPIC_PROCESSORS + 1, "", NULL, &output), WS_BAD_ARGUMENT);
}

static bool include_from_one_place(void *context, const char *path, const char *from, ws_file *file)
{
    char *place = context;
    const bool is_outer = strcmp(path, "outer") == 0;
    assert_string_equal(from, is_outer ? "main" : "outer");
    const int size =
        snprintf(place, 64, "%s", is_outer ? ".include \"inner\"\n.byte 2" : ".byte 1 ; overwrites the outer");
    *file = (ws_file){path, place, (size_t)size};
    return true;
}

static void included_text_is_copied(void **state)
{
    (void)state;
    static const char source[] = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.include \"outer\"";
    char place[64];
    const ws_assemble_options options = {.size = sizeof options,
                                         .name = "main",
                                         .output = WS_OUTPUT_RAW,
                                         .on_include = include_from_one_place,
                                         .context = place};
    ws_buffer output;
    assert_int_equal(ws_assemble(source, strlen(source), &options, &output), WS_OK);
    assert_string_equal(output.data, "\1\2");
    ws_buffer_free(&output);
}

static void metadata_calls_chain(void **state)
{
    (void)state;
    const ws_file source = read_example_kernel();
    ws_buffer bytes;
    ws_code_object *code_object;
    assert_int_equal(ws_assemble(source.data, source.size, NULL, &bytes), WS_OK);
    assert_int_equal(ws_code_object_open(bytes.data, bytes.size, NULL, &code_object), WS_OK);
    assert_null(ws_code_object_kernel(code_object, 1));

    const ws_metadata *kernel =
        ws_metadata_item(ws_metadata_get(ws_code_object_metadata(code_object), "amdhsa.kernels"), 0);
    assert_ptr_equal(kernel, ws_code_object_kernel(code_object, 0)->metadata);
    const ws_metadata *arguments = ws_metadata_get(kernel, ".args");
    assert_int_equal(ws_metadata_read(arguments).size, 4);
    assert_int_equal(ws_metadata_read(ws_metadata_get(ws_metadata_item(arguments, 3), ".offset")).integer, 20);
    assert_int_equal(ws_metadata_read(ws_metadata_get(ws_metadata_item(arguments, 4), ".offset")).kind,
                     WS_METADATA_NIL);
    assert_null(ws_metadata_key(arguments, 0));
    assert_null(ws_metadata_item(ws_metadata_get(kernel, ".name"), 0));
    ws_code_object_free(code_object);

    assert_int_equal(ws_code_object_open(bytes.data, 100, NULL, &code_object), WS_BAD_INPUT);
    assert_null(code_object);
    ws_buffer_free(&bytes);
}

static void arrays_take_what_fits(void **state)
{
    (void)state;
    const ws_file source = read_example_kernel();
    ws_buffer bytes;
    ws_code_object *code_object;
    assert_int_equal(ws_assemble(source.data, source.size, NULL, &bytes), WS_OK);
    assert_int_equal(ws_identify(bytes.data, bytes.size), WS_FILE_CODE_OBJECT);
    assert_int_equal(ws_identify(bytes.data, 10), WS_FILE_ELF);
    assert_int_equal(ws_identify(source.data, source.size), WS_FILE_OTHER);
    assert_int_equal(ws_code_object_open(bytes.data, bytes.size, NULL, &code_object), WS_OK);

    ws_argument arguments[3] = {[2].offset = 99};
    assert_int_equal(ws_kernel_arguments(code_object, 0, arguments, 2), 4);
    assert_int_equal(arguments[1].offset, 8);
    assert_int_equal(arguments[2].offset, 99);
    assert_int_equal(ws_kernel_arguments(code_object, 1, arguments, 2), 0);

    uint64_t counts[] = {99, 99, 99, 99};
    assert_int_equal(ws_kernel_instruction_mix(code_object, 0, counts, WS_CLASS_SMEM), 0);
    assert_memory_equal(counts, ((uint64_t[]){0, 4, 0, 99}), sizeof counts);
    ws_code_object_free(code_object);
    ws_buffer_free(&bytes);
}

static void each_status_has_its_own_words(void **state)
{
    (void)state;
    for (ws_status later = WS_OK; later <= WS_WRITE_FAILED + 1; later++)
        for (ws_status earlier = WS_OK; earlier < later; earlier++)
            assert_string_not_equal(ws_status_text(earlier), ws_status_text(later));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_error_needs_no_callback),
        cmocka_unit_test(options_of_other_versions_work),
        cmocka_unit_test(included_text_is_copied),
        cmocka_unit_test(metadata_calls_chain),
        cmocka_unit_test(arrays_take_what_fits),
        cmocka_unit_test(each_status_has_its_own_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
