#include "unit.h"

static void keeps_its_contents_as_it_grows(struct memory *memory)
{
    struct buffer buffer = {.memory = memory};
    for (int i = 0; i < 10000; i++)
        buffer_printf(&buffer, "%04d", i);
    assert_int_equal(buffer.size, 40000);
    assert_memory_equal(buffer.data, "000000010002", 12);
    assert_string_equal(buffer_text(&buffer) + 39992, "99989999");
}

static void is_text_when_empty_or_full(struct memory *memory)
{
    struct buffer buffer = {.memory = memory};
    assert_string_equal(buffer_text(&buffer), "");
    const size_t capacity = buffer.capacity;
    buffer_fill(&buffer, 'x', capacity);
    assert_int_equal(strlen(buffer_text(&buffer)), capacity);
}

static void vector_keeps_its_items(struct memory *memory)
{
    VECTOR(size_t) squares = {0};
    for (size_t i = 0; i < 1000; i++)
        *VECTOR_PUSH(memory, squares) = i * i;
    assert_int_equal(squares.count, 1000);
    for (size_t i = 0; i < squares.count; i++)
        assert_int_equal(squares.items[i], i * i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(keeps_its_contents_as_it_grows),
        MEMORY_TEST(is_text_when_empty_or_full),
        MEMORY_TEST(vector_keeps_its_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
