// Growable arrays: `struct buffer` for bytes and VECTOR(type) for anything else.
#ifndef WAVESMITH_BASE_BUFFER_H
#define WAVESMITH_BASE_BUFFER_H

#include "base/memory.h"
#include "base/slice.h"

#include <stdarg.h>

// Start one as (struct buffer){.memory = memory}.
struct buffer {
    struct memory *memory;
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

// Makes room for `extra` bytes and returns where they go. buffer_commit() then takes the end of what was written.
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->size)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
    buffer->size = (size_t)(end - buffer->data);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_append_char(struct buffer *buffer, char c)
{
    buffer_append(buffer, &c, 1);
}

static inline void buffer_append_slice(struct buffer *buffer, struct slice slice)
{
    buffer_append(buffer, slice.data, slice.size);
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data, buffer->size};
}

void buffer_fill(struct buffer *buffer, char byte, size_t count);
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

// The contents with a NUL after them, valid until the buffer next changes.
const char *buffer_text(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

// A copy with a NUL after it.
char *slice_copy(struct memory *memory, struct slice slice);

// Zero-initialise to start.
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

// Adds one uninitialised item and gives its address, which holds until the next push.
#define VECTOR_PUSH(memory, vector)                                                                                    \
    ((vector).count == (vector).capacity                                                                               \
         ? (void)((vector).items = (__typeof__((vector).items))vector_grow(                                            \
                      (memory), (void *)(vector).items, &(vector).capacity, sizeof(__typeof__(*(vector).items))))      \
         : (void)0,                                                                                                    \
     &(vector).items[(vector).count++])

void *vector_grow(struct memory *memory, void *items, size_t *capacity, size_t item_size);

#endif
