// Output in pieces, and sources that are read in place.
#include "api_test.h"

#include <stdlib.h>

struct receiver {
    ws_buffer all;
    size_t piece_count, most_pieces;
    size_t read_up_to;
    const char *diagnostic_line;
};

static bool keep_piece(void *context, const void *data, size_t size)
{
    struct receiver *receiver = context;
    char *grown = realloc(receiver->all.data, receiver->all.size + size);
    if (!grown)
        return false;
    memcpy(grown + receiver->all.size, data, size);
    receiver->all = (ws_buffer){grown, receiver->all.size + size};
    return ++receiver->piece_count != receiver->most_pieces;
}

static ws_target *target;

static ws_assemble_options options_for(struct receiver *receiver, ws_output output)
{
    return (ws_assemble_options){.size = sizeof(ws_assemble_options),
                                 .target = target,
                                 .output = output,
                                 .context = receiver,
                                 .on_write = receiver ? keep_piece : NULL};
}

static void pieces_add_up_to_the_buffer(void **state)
{
    (void)state;
    static const char source[] = ".fill 100000, 4, 0x7e000301\n";
    struct receiver receiver = {0};
    ws_buffer whole;
    ws_buffer empty;
    ws_assemble_options options = options_for(NULL, WS_OUTPUT_LOADABLE);
    assert_int_equal(ws_assemble(source, strlen(source), &options, &whole), WS_OK);
    options = options_for(&receiver, WS_OUTPUT_LOADABLE);
    assert_int_equal(ws_assemble(source, strlen(source), &options, &empty), WS_OK);
    assert_null(empty.data);
    assert_int_equal(receiver.all.size, whole.size);
    assert_memory_equal(receiver.all.data, whole.data, whole.size);
    free(receiver.all.data);

    receiver = (struct receiver){.most_pieces = 2};
    const ws_read_options reading = {
        .size = sizeof reading, .flags = WS_DUMP_CODE, .context = &receiver, .on_write = keep_piece};
    assert_int_equal(ws_dump(whole.data, whole.size, &reading, NULL), WS_WRITE_FAILED);
    assert_int_equal(receiver.piece_count, 2);
    assert_int_equal(receiver.all.data[receiver.all.size - 1], '\n');
    free(receiver.all.data);
    ws_buffer_free(&whole);
}

static void only_a_listing_is_written_after_errors(void **state)
{
    (void)state;
    static const char source[] = "s_nop 1\n.nonsense\n";
    struct receiver receiver = {0};
    ws_assemble_options options = options_for(&receiver, WS_OUTPUT_RAW);
    assert_int_equal(ws_assemble(source, strlen(source), &options, NULL), WS_BAD_INPUT);
    assert_int_equal(receiver.piece_count, 0);
    options.output = WS_OUTPUT_LISTING;
    assert_int_equal(ws_assemble(source, strlen(source), &options, NULL), WS_BAD_INPUT);
    assert_non_null(memmem(receiver.all.data, receiver.all.size, "\ts_nop 1\n", 9));
    free(receiver.all.data);
}

static void follow_progress(void *context, size_t input, size_t start, size_t end)
{
    struct receiver *receiver = context;
    assert_int_equal(input, 1);
    assert_int_equal(start, receiver->read_up_to);
    receiver->read_up_to = end;
}

static void keep_line(void *context, const ws_diagnostic *diagnostic)
{
    ((struct receiver *)context)->diagnostic_line = diagnostic->source_line;
}

static void padded_sources_are_not_copied(void **state)
{
    (void)state;
    enum { SIZE = 8 << 20 };
    static const char first[8 + WS_PADDING] = "s_nop 0\n";
    static char text[SIZE + WS_PADDING];
    (void)snprintf(text, SIZE, ".warning \"here\"");
    memset(text + strlen(text), '\n', SIZE - strlen(text));
    const ws_file files[] = {{"small.s", first, 8}, {"large.s", text, SIZE}};
    struct receiver receiver = {0};
    ws_assemble_options options = options_for(&receiver, WS_OUTPUT_RAW);
    options.flags = WS_IN_PLACE;
    options.on_progress = follow_progress;
    options.on_diagnostic = keep_line;
    assert_int_equal(ws_assemble_files(files, 2, &options, NULL), WS_OK);
    assert_ptr_equal(receiver.diagnostic_line, text);
    assert_in_range(receiver.read_up_to, SIZE / 2, SIZE);
    free(receiver.all.data);
}

static int make_target(void **state)
{
    (void)state;
    return (int)ws_target_create("gfx900", NULL, &target, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_add_up_to_the_buffer),
        cmocka_unit_test(only_a_listing_is_written_after_errors),
        cmocka_unit_test(padded_sources_are_not_copied),
    };
    const int failures = cmocka_run_group_tests(tests, make_target, NULL);
    ws_target_free(target);
    return failures;
}
