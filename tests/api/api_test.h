// What the tests of the public header share. They run in the project's root folder.
#ifndef WAVESMITH_TESTS_API_TEST_H
#define WAVESMITH_TESTS_API_TEST_H

#include <wavesmith.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

// The text lasts until the next call.
static inline ws_file read_example_kernel(void)
{
    static char text[1 << 16];
    FILE *file = fopen("examples/saxpy.s", "rb");
    const size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    assert_true(file && fclose(file) == 0 && size > 0);
    return (ws_file){"saxpy.s", text, size};
}

#endif
