// A view of bytes that someone else owns. It need not end in NUL.
#ifndef WAVESMITH_BASE_SLICE_H
#define WAVESMITH_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct slice {
    const char *data;
    size_t size;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
// The two arguments of a "%.*s".
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(struct slice slice, const char *text)
{
    return slice_equal(slice, slice_of(text));
}

// slice_is() for searching a table. The slice is not empty, and is shorter than the array `name`. The size and the last
// letter rule out nearly every other name, in one branch.
static inline bool slice_fills(struct slice slice, const char *name)
{
    return !(name[slice.size] | (name[slice.size - 1] ^ slice.data[slice.size - 1])) &&
           memcmp(name, slice.data, slice.size) == 0;
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
    const size_t size = strlen(prefix);
    return slice.size >= size && (size == 0 || memcmp(slice.data, prefix, size) == 0);
}

static inline bool slice_ends_with(struct slice slice, const char *suffix)
{
    const size_t size = strlen(suffix);
    return slice.size >= size && (size == 0 || memcmp(slice.data + slice.size - size, suffix, size) == 0);
}

#endif
