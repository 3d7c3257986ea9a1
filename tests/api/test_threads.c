// Threads share one target and one code object. CI runs this under ThreadSanitizer too.
#include "api_test.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20 };

struct shared {
    ws_target *target;
    ws_file source;
    ws_buffer bytes, disassembly;
    ws_code_object *code_object;
};

static bool gives(ws_status status, ws_buffer *output, ws_buffer expected)
{
    const bool same =
        status == WS_OK && output->size == expected.size && !memcmp(output->data, expected.data, expected.size);
    ws_buffer_free(output);
    return same;
}

static bool instructions_come_back(const ws_target *target, const ws_kernel *kernel)
{
    const char *code = kernel->code;
    for (size_t at = 0, size; at < kernel->code_size; at += size) {
        ws_instruction instruction;
        char text[WS_TEXT_CAPACITY];
        size = ws_decode(target, code + at, kernel->code_size - at, &instruction);
        if (!size ||
            ws_parse(target, text, ws_print(&instruction, WS_SYNTAX_EXACT, text, sizeof text), &instruction, NULL) ||
            ws_encode(&instruction, text, sizeof text) != size || memcmp(text, code + at, size) != 0)
            return false;
    }
    return true;
}

// Returns NULL on a wrong result: cmocka's assertions are for the main thread alone.
static void *use_everything(void *context)
{
    const struct shared *shared = context;
    const ws_assemble_options options = {.size = sizeof options, .target = shared->target};
    bool ok = true;
    for (int round = 0; ok && round < ROUNDS; round++) {
        ws_buffer output;
        ok = gives(ws_assemble(shared->source.data, shared->source.size, &options, &output), &output, shared->bytes) &&
             gives(ws_disassemble(shared->bytes.data, shared->bytes.size, NULL, &output), &output,
                   shared->disassembly) &&
             ws_assemble("v_mvo_b32 v0, v1", 16, &options, &output) == WS_BAD_INPUT &&
             instructions_come_back(shared->target, ws_code_object_kernel(shared->code_object, 0));
    }
    return ok ? context : NULL;
}

static void threads_get_what_one_thread_gets(void **state)
{
    (void)state;
    struct shared shared = {.source = read_example_kernel()};
    assert_int_equal(ws_target_create("gfx1201", NULL, &shared.target, NULL), WS_OK);
    assert_int_equal(ws_assemble(shared.source.data, shared.source.size, NULL, &shared.bytes), WS_OK);
    assert_int_equal(ws_disassemble(shared.bytes.data, shared.bytes.size, NULL, &shared.disassembly), WS_OK);
    assert_int_equal(ws_code_object_open(shared.bytes.data, shared.bytes.size, NULL, &shared.code_object), WS_OK);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_everything, &shared), 0);
    int right = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        right += pthread_join(threads[i], &result) == 0 && result;
    }
    assert_int_equal(right, THREADS);

    ws_code_object_free(shared.code_object);
    ws_buffer_free(&shared.disassembly);
    ws_buffer_free(&shared.bytes);
    ws_target_free(shared.target);
}

static void the_librarys_own_threads_change_nothing(void **state)
{
    (void)state;
    static uint32_t noise[100000];
    for (uint32_t i = 0; i < sizeof noise / sizeof *noise; i++)
        noise[i] = i * 0x9e3779b9;
    ws_target *target;
    assert_int_equal(ws_target_create("gfx942", NULL, &target, NULL), WS_OK);
    ws_read_options options = {.size = sizeof options, .target = target, .flags = WS_RAW_CODE};
    ws_buffer expected;
    ws_buffer output;
    assert_int_equal(ws_disassemble(noise, sizeof noise, &options, &expected), WS_OK);
    options.thread_count = THREADS;
    assert_true(gives(ws_disassemble(noise, sizeof noise, &options, &output), &output, expected));
    ws_buffer_free(&expected);
    ws_target_free(target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_get_what_one_thread_gets),
                                       cmocka_unit_test(the_librarys_own_threads_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
