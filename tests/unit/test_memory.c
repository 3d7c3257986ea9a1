#include "unit.h"

#include "base/scratch.h"

#include <stdalign.h>

static void storage_is_zeroed_aligned_and_apart(struct memory *memory)
{
    // The sizes cross from the arena to blocks of their own.
    unsigned char *blocks[40];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const size_t size = i * i * i;
        blocks[i] = MEMORY_ARRAY(memory, unsigned char, size);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        for (size_t j = 0; j < size; j++)
            assert_int_equal(blocks[i][j], 0);
        memset(blocks[i], (int)i, size);
    }
    for (size_t i = 1; i < COUNT_OF(blocks); i++) {
        assert_int_equal(blocks[i][0], i);
        assert_int_equal(blocks[i][i * i * i - 1], i);
    }
}

static void blocks_grow_and_go_in_any_order(struct memory *memory)
{
    char *blocks[3];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = memcpy(memory_resize(memory, NULL, 4, 1), "abc", 4);
    blocks[1] = memory_resize(memory, blocks[1], 1 << 20, 1);
    memory_free(memory, blocks[2]);
    memory_free(memory, blocks[0]);
    assert_string_equal(blocks[1], "abc");
    memory_free(memory, blocks[1]);
    assert_null(memory->blocks);
}

// The sizes cross from malloc() to pages of their own, and come back.
static void a_block_keeps_its_bytes_at_any_size(struct memory *memory)
{
    char *const before = memory_resize(memory, NULL, 1, 1);
    char *block = memcpy(memory_resize(memory, NULL, 4, 1), "abc", 4);
    char *const after = memory_resize(memory, NULL, 1, 1);
    size_t size = 4;
    for (; size < 20 << 20; size *= 3) {
        block = memory_resize(memory, block, 3 * size, 1);
        assert_string_equal(block + size - 4, "abc");
        memcpy(block + 3 * size - 4, "abc", 4);
    }
    block = memory_resize(memory, block, 4, 1);
    assert_string_equal(block, "abc");
    memory_free(memory, before);
    memory_free(memory, after);
    memory_free(memory, block);
    assert_null(memory->blocks);
}

static void ask_for_too_much(void *memory)
{
    memory_alloc(memory, SIZE_MAX / 2, 4);
    fail_msg("the size overflowed, yet the allocation returned");
}

static void failure_unwinds_to_the_nearest_guard(struct memory *memory)
{
    jmp_buf *const outer = memory->on_failure;
    assert_false(memory_guard(memory, ask_for_too_much, memory));
    assert_ptr_equal(memory->on_failure, outer);
}

static void failure_of_either_memory_ends_scratch_work(struct memory *memory)
{
    struct memory scratch = {0};
    assert_false(try_with_scratch(memory, &scratch, ask_for_too_much, memory));
    assert_false(try_with_scratch(memory, &scratch, ask_for_too_much, &scratch));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(storage_is_zeroed_aligned_and_apart),        MEMORY_TEST(blocks_grow_and_go_in_any_order),
        MEMORY_TEST(a_block_keeps_its_bytes_at_any_size),        MEMORY_TEST(failure_unwinds_to_the_nearest_guard),
        MEMORY_TEST(failure_of_either_memory_ends_scratch_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
