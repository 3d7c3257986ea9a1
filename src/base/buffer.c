#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>

enum { SMALLEST_BUFFER = 256, SMALLEST_VECTOR = 8 };

void buffer_grow(struct buffer *buffer, size_t extra)
{
    if (extra > PTRDIFF_MAX / 2)
        memory_fail(buffer->memory);
    const size_t needed = buffer->size + extra + 1;
    const size_t doubled = buffer->capacity ? 2 * buffer->capacity : SMALLEST_BUFFER;
    const size_t capacity = needed > doubled ? needed : doubled;
    buffer->data = memory_resize(buffer->memory, buffer->data, capacity, 1);
    buffer->capacity = capacity;
}

void buffer_fill(struct buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->size += count;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size < 0)
        memory_fail(buffer->memory);
    buffer->size += (size_t)vsnprintf(buffer_reserve(buffer, (size_t)size), (size_t)size + 1, format, arguments);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
    memory_free(buffer->memory, buffer->data);
    *buffer = (struct buffer){.memory = buffer->memory};
}

char *slice_copy(struct memory *memory, struct slice slice)
{
    char *copy = memory_alloc(memory, slice.size + 1, 1);
    return slice.size ? memcpy(copy, slice.data, slice.size) : copy;
}

void *vector_grow(struct memory *memory, void *items, size_t *capacity, size_t item_size)
{
    const size_t doubled = *capacity ? 2 * *capacity : SMALLEST_VECTOR;
    items = memory_resize(memory, items, doubled, item_size);
    *capacity = doubled;
    return items;
}
