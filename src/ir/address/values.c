#include "ir/address/values.h"

#include "base/sort.h"

enum { MOST_NUMBERS = 32, WORK_FOR_A_WORD = 96, VALUES_FOR_A_WORD = 6, LEAST_LIMIT = 1 << 18 };

void value_pool_init(struct value_pool *pool, struct memory *memory, uint64_t words)
{
    *pool = (struct value_pool){.memory = memory,
                                .open = 2,
                                .most_work = LEAST_LIMIT + WORK_FOR_A_WORD * words,
                                .most_values = LEAST_LIMIT + VALUES_FOR_A_WORD * words};
    *VECTOR_PUSH(memory, pool->values) = (struct scalar_value){0};
    *VECTOR_PUSH(memory, pool->values) = (struct scalar_value){.kind = VALUE_RETURN};
}

void add_value(struct value_pool *pool, struct scalar_value value)
{
    pool->work++;
    if (pool->values.count >= pool->most_values || pool->values.count == UINT32_MAX) {
        pool->most_work = 0;
        return;
    }
    *VECTOR_PUSH(pool->memory, pool->values) = value;
}

static int compare_values(const void *left, const void *right)
{
    const struct scalar_value *a = left;
    const struct scalar_value *b = right;
    return a->kind != b->kind ? a->kind - b->kind : memcmp(left, right, sizeof *a);
}

struct value_set close_set(struct value_pool *pool)
{
    struct scalar_value *values = pool->values.items + pool->open;
    const size_t added = pool->values.count - pool->open;
    size_t count = 0;
    size_t numbers = 0;
    sort_unless_sorted(values, added, sizeof *values, compare_values);
    for (size_t i = 0; i < added; i++) {
        if (count && !compare_values(&values[count - 1], &values[i]))
            continue;
        numbers += values[i].kind < VALUE_ADDRESS;
        values[count++] = values[i];
    }
    // Beside an unknown number, the known ones say nothing.
    if (numbers && (numbers > MOST_NUMBERS || values[0].kind == VALUE_UNKNOWN)) {
        values[0] = (struct scalar_value){0};
        memmove(values + 1, values + numbers, (count - numbers) * sizeof *values);
        count -= numbers - 1;
    }
    const bool is_trivial = !count || (count == 1 && values[0].kind == VALUE_UNKNOWN);
    const struct value_set set = {is_trivial ? 0 : (uint32_t)pool->open, (uint32_t)count};
    pool->open = pool->values.count = pool->open + (is_trivial ? 0 : count);
    return set;
}

struct value_set set_of(struct value_pool *pool, struct scalar_value value)
{
    add_value(pool, value);
    return close_set(pool);
}

static bool includes(struct value_pool *pool, struct value_set a, struct value_set b)
{
    const struct scalar_value *own = pool->values.items + a.first;
    const struct scalar_value *const own_end = own + a.count;
    const bool has_unknown = a.count && own->kind == VALUE_UNKNOWN;
    for (uint32_t i = 0; i < b.count; i++) {
        const struct scalar_value *value = &pool->values.items[b.first + i];
        if (has_unknown && value->kind < VALUE_ADDRESS)
            continue;
        for (; own < own_end && compare_values(own, value) < 0; own++)
            pool->work++;
        if (own == own_end || compare_values(own, value))
            return false;
    }
    return true;
}

struct value_set unite_sets(struct value_pool *pool, struct value_set a, struct value_set b)
{
    if (includes(pool, a, b))
        return a;
    if (includes(pool, b, a))
        return b;
    for (uint32_t i = 0; i < a.count; i++)
        add_value(pool, value_in(pool, a, i));
    for (uint32_t i = 0; i < b.count; i++)
        add_value(pool, value_in(pool, b, i));
    return close_set(pool);
}
