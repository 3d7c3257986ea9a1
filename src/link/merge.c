// SHF_MERGE sections: each distinct string or constant is kept once.
//
// lld sorts the pieces into 32 shards by the top bits of their XXH3 hash, and keeps their order within a shard. The
// same addresses need the same order.
#include "link/state.h"

#include "base/bytes.h"

#include <xxhash.h>

enum { SHARD_COUNT = 32, SHARD_SHIFT = 27 };

struct distinct_piece {
    struct slice bytes;
    uint64_t offset; // In its shard.
    unsigned shard;
};

// The sections of an output section that can share their pieces.
struct pool {
    struct chunk *first;
    uint64_t alignment;
    VECTOR(struct chunk *) members;
};

static bool is_zero(const char *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

// A section that breaks the rules of SHF_MERGE is kept whole, which is always right.
static bool can_merge(const struct object_section *section)
{
    const uint64_t unit = section->entry_size;
    return section->flags & SHF_MERGE && !(section->flags & (SHF_WRITE | SHF_COMPRESSED)) && section->data &&
           section->size && unit && section->size % unit == 0 && !section->relocations.count &&
           (!(section->flags & SHF_STRINGS) || is_zero(section->data + section->size - unit, unit));
}

static struct slice piece_at(const struct object_section *section, uint64_t offset)
{
    const char *start = section->data + offset;
    size_t size = section->entry_size;
    if (section->flags & SHF_STRINGS && size == 1)
        size += strlen(start);
    else if (section->flags & SHF_STRINGS)
        while (!is_zero(start + size - section->entry_size, section->entry_size))
            size += section->entry_size;
    return (struct slice){start, size};
}

static unsigned shard_of(const struct object_section *section, struct slice piece)
{
    const size_t terminator = section->flags & SHF_STRINGS ? section->entry_size : 0;
    return (uint32_t)XXH3_64bits(piece.data, piece.size - terminator) >> SHARD_SHIFT;
}

static void merge_pool(struct linker *linker, const struct pool *pool)
{
    struct name_map by_bytes = {0};
    VECTOR(const struct distinct_piece *) uses = {0};
    uint64_t shard_sizes[SHARD_COUNT] = {0};
    for (size_t i = 0; i < pool->members.count; i++) {
        struct chunk *chunk = pool->members.items[i];
        for (uint64_t offset = 0; offset < chunk->source->size;) {
            const struct slice bytes = piece_at(chunk->source, offset);
            void **slot = name_map_slot(linker->memory, &by_bytes, bytes);
            if (!*slot) {
                struct distinct_piece *piece = *slot = MEMORY_NEW(linker->memory, struct distinct_piece);
                const unsigned shard = shard_of(chunk->source, bytes);
                *piece = (struct distinct_piece){bytes, align_up(shard_sizes[shard], pool->alignment), shard};
                shard_sizes[shard] = piece->offset + bytes.size;
            }
            *VECTOR_PUSH(linker->memory, uses) = *slot;
            *VECTOR_PUSH(linker->memory, chunk->pieces) = (struct merged_piece){.from = offset};
            offset += bytes.size;
        }
    }
    uint64_t shard_starts[SHARD_COUNT];
    uint64_t size = 0;
    for (size_t shard = 0; shard < SHARD_COUNT; shard++) {
        shard_starts[shard] = shard_sizes[shard] ? align_up(size, pool->alignment) : size;
        size = shard_starts[shard] + shard_sizes[shard];
    }
    // An output past the limit is refused before anything reads it.
    char *merged = size <= link_size_limit(linker) ? memory_alloc(linker->memory, size, 1) : NULL;
    const struct distinct_piece **use = uses.items;
    for (size_t i = 0; i < pool->members.count; i++) {
        struct chunk *chunk = pool->members.items[i];
        for (size_t j = 0; j < chunk->pieces.count; j++, use++) {
            chunk->pieces.items[j].to = shard_starts[(*use)->shard] + (*use)->offset;
            if (merged)
                memcpy(merged + chunk->pieces.items[j].to, (*use)->bytes.data, (*use)->bytes.size);
        }
        chunk->merged_into = pool->first;
        chunk->size = 0;
        chunk->alignment = 1;
    }
    pool->first->data = merged;
    pool->first->size = size;
    pool->first->alignment = pool->alignment;
}

void link_merge_pieces(struct linker *linker, struct output_section *section)
{
    struct name_map by_kind = {0};
    VECTOR(struct pool *) pools = {0};
    for (size_t i = 0; i < section->chunks.count; i++) {
        struct chunk *chunk = section->chunks.items[i];
        if (!can_merge(chunk->source))
            continue;
        uint64_t *kind = MEMORY_ARRAY(linker->memory, uint64_t, 3);
        kind[0] = chunk->source->flags & ~(uint64_t)SHF_GROUP;
        kind[1] = chunk->source->entry_size;
        kind[2] = chunk->source->flags & SHF_STRINGS ? chunk->alignment : 0;
        void **slot = name_map_slot(linker->memory, &by_kind, (struct slice){(const char *)kind, 3 * sizeof *kind});
        if (!*slot)
            *slot = *VECTOR_PUSH(linker->memory, pools) = MEMORY_NEW(linker->memory, struct pool);
        struct pool *pool = *slot;
        pool->first = pool->first ? pool->first : chunk;
        pool->alignment = chunk->alignment > pool->alignment ? chunk->alignment : pool->alignment;
        *VECTOR_PUSH(linker->memory, pool->members) = chunk;
    }
    for (size_t i = 0; i < pools.count; i++)
        merge_pool(linker, pools.items[i]);
}
