// This folder has what every layer needs and none owns: memory, buffers, maps, scanning, reports and threads. It knows
// nothing of GPUs, and each header stands alone. Nearly all of them rest on this one.
//
// A `struct memory` is all the memory of one job, and is released in one call. Small items are cut from large blocks.
// Allocation never returns NULL: a failure unwinds to the enclosing memory_guard(), so that callers need no checks
// and nothing leaks. Code that holds another resource while it allocates must nest a guard of its own.
#ifndef WAVESMITH_BASE_MEMORY_H
#define WAVESMITH_BASE_MEMORY_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

// Zero-initialise to start. One thread at a time may use it.
struct memory {
    struct memory_block *blocks;
    char *arena_next;
    size_t arena_left;
    size_t arena_step;
    jmp_buf *on_failure;
};

// Runs work(context). Returns false if an allocation failed, in which case work was cut short.
bool memory_guard(struct memory *memory, void (*work)(void *context), void *context);

// Unwinds to the enclosing guard, as a failed allocation does.
_Noreturn void memory_fail(struct memory *memory);

void memory_release(struct memory *memory);

// Zeroed storage for `count` items that lives until memory_release().
void *memory_alloc(struct memory *memory, size_t count, size_t item_size);
#define MEMORY_NEW(memory, type) ((type *)memory_alloc((memory), 1, sizeof(type)))
#define MEMORY_ARRAY(memory, type, count) ((type *)memory_alloc((memory), (count), sizeof(type)))

// A block that can grow and be freed early, as with realloc() and free(). New bytes are not zeroed.
void *memory_resize(struct memory *memory, void *block, size_t count, size_t item_size);
void *memory_zeroed(struct memory *memory, size_t count, size_t item_size); // A new such block, of zeros.
void memory_free(struct memory *memory, void *block);

#endif
