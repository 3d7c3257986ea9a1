#include "unit.h"

#include "base/scan.h"

struct guarded_test {
    const struct memory_test *test;
    struct memory memory;
};

static void run_in_guard(void *context)
{
    struct guarded_test *guarded = context;
    guarded->test->run(&guarded->memory);
}

void run_memory_test(void **state)
{
    struct guarded_test guarded = {.test = *state};
    const bool finished = memory_guard(&guarded.memory, run_in_guard, &guarded);
    memory_release(&guarded.memory);
    assert_true(finished);
}

const char *padded_text(struct memory *memory, const char *text)
{
    const size_t size = strlen(text) + 1;
    return memcpy(memory_alloc(memory, size + SCAN_PADDING, 1), text, size);
}
