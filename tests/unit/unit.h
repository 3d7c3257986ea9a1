// What every unit test includes: cmocka, and the fixtures that tests share.
#ifndef WAVESMITH_TESTS_UNIT_H
#define WAVESMITH_TESTS_UNIT_H

#include "base/buffer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// Registers `void test(struct memory *memory)`, which runs in a guard and must not run out of memory.
#define MEMORY_TEST(test)                                                                                              \
    {                                                                                                                  \
        .name = #test, .test_func = run_memory_test, .initial_state = &(struct memory_test)                            \
        {                                                                                                              \
            test                                                                                                       \
        }                                                                                                              \
    }

struct memory_test {
    void (*run)(struct memory *memory);
};

void run_memory_test(void **state);

// A copy of `text` with the padding that base/scan.h asks for.
const char *padded_text(struct memory *memory, const char *text);

#endif
