#include "base/memory.h"

#include "base/bytes.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// ASan sees only whole blocks, so under it the arena is poisoned but for what is handed out, and has gaps.
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
enum { ARENA_GAP = 1 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { ARENA_GAP = 0 };
#endif

enum {
    FIRST_ARENA_STEP = 16 * 1024,
    LARGEST_ARENA_STEP = 8 * 1024 * 1024,
    LARGE_BLOCK = 1024 * 1024,
    HUGE_PAGE = 2 * 1024 * 1024,
    HEADER_ROOM = 64
};

struct memory_block {
    alignas(max_align_t) struct memory_block *next;
    struct memory_block *previous;
};

bool memory_guard(struct memory *memory, void (*work)(void *context), void *context)
{
    jmp_buf here;
    jmp_buf *const outer = memory->on_failure;
    memory->on_failure = &here;
    if (setjmp(here)) {
        memory->on_failure = outer;
        return false;
    }
    work(context);
    memory->on_failure = outer;
    return true;
}

_Noreturn void memory_fail(struct memory *memory)
{
    longjmp(*memory->on_failure, 1);
}

void memory_release(struct memory *memory)
{
    for (struct memory_block *block = memory->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *memory = (struct memory){.on_failure = memory->on_failure};
}

static size_t checked_size(struct memory *memory, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2)
        memory_fail(memory);
    return size;
}

static void point_neighbours_at(struct memory *memory, const struct memory_block *links, struct memory_block *forward,
                                struct memory_block *backward)
{
    *(links->previous ? &links->previous->next : &memory->blocks) = forward;
    if (links->next)
        links->next->previous = backward;
}

// Page faults are a tenth of a large job. The advice covers the whole block, since a split mapping cannot grow in
// place.
static void ask_for_huge_pages(void *block)
{
    const size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
}

// The kernel aligns a mapping to huge pages if its size is a multiple of theirs. malloc() adds a header of its own.
static size_t fill_huge_pages(size_t size)
{
    const size_t malloc_header = 4 * sizeof(size_t);
    const bool must_be_exact = ARENA_GAP != 0; // For ASan to see overruns.
    return must_be_exact ? size : align_up(size + malloc_header, HUGE_PAGE) - malloc_header;
}

void *memory_resize(struct memory *memory, void *block, size_t count, size_t item_size)
{
    struct memory_block *old = block ? (struct memory_block *)block - 1 : NULL;
    const size_t asked = sizeof *old + checked_size(memory, count, item_size);
    const size_t size = asked < LARGE_BLOCK ? asked : fill_huge_pages(asked);
    struct memory_block *header = realloc(old, size);
    if (!header)
        memory_fail(memory);
    if (size >= LARGE_BLOCK)
        ask_for_huge_pages(header);
    if (!block)
        *header = (struct memory_block){.next = memory->blocks};
    point_neighbours_at(memory, header, header, header);
    return header + 1;
}

void memory_free(struct memory *memory, void *block)
{
    if (!block)
        return;
    struct memory_block *header = (struct memory_block *)block - 1;
    point_neighbours_at(memory, header, header->next, header->previous);
    free(header);
}

void *memory_alloc(struct memory *memory, size_t count, size_t item_size)
{
    const size_t alignment = alignof(max_align_t);
    const size_t asked = checked_size(memory, count, item_size);
    const size_t size = asked ? (asked + ARENA_GAP + alignment - 1) & ~(alignment - 1) : alignment;
    if (size > memory->arena_left) {
        if (size > FIRST_ARENA_STEP / 2)
            return memset(memory_resize(memory, NULL, asked, 1), 0, asked);
        if (memory->arena_step < LARGEST_ARENA_STEP)
            memory->arena_step = memory->arena_step ? 2 * memory->arena_step : FIRST_ARENA_STEP;
        memory->arena_left = memory->arena_step - HEADER_ROOM;
        memory->arena_next = memory_resize(memory, NULL, memory->arena_left, 1);
        ASAN_POISON_MEMORY_REGION(memory->arena_next, memory->arena_left);
    }
    void *result = memory->arena_next;
    memory->arena_next += size;
    memory->arena_left -= size;
    ASAN_UNPOISON_MEMORY_REGION(result, asked);
    return memset(result, 0, asked);
}
