#include "base/name_map.h"

#include "base/bytes.h"

enum { SMALLEST_MAP = 32 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static uint32_t hash_name(struct slice name)
{
    const unsigned char *bytes = (const unsigned char *)name.data;
    const size_t size = name.size;
    uint64_t hash = size;
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            hash = mix(hash, load64(bytes + i));
        hash = mix(hash, load64(bytes + size - 8));
    } else if (size >= 4) {
        hash = mix(hash, load32(bytes) | (uint64_t)load32(bytes + size - 4) << 32);
    } else if (size) {
        hash = mix(hash, (uint64_t)bytes[0] << 8 | (uint64_t)bytes[size / 2] << 16 | (uint64_t)bytes[size - 1] << 24);
    }
    return (uint32_t)mix(hash, 0);
}

static struct name_entry *probe(const struct name_map *map, struct slice name, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->name || (entry->hash == hash && slice_equal((struct slice){entry->name, entry->size}, name)))
            return entry;
    }
}

static void grow(struct memory *memory, struct name_map *map)
{
    struct name_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : SMALLEST_MAP};
    grown.entries = memory_resize(memory, NULL, grown.capacity, sizeof *grown.entries);
    memset(grown.entries, 0, grown.capacity * sizeof *grown.entries);
    for (size_t i = 0; i < map->capacity; i++) {
        const struct name_entry *entry = &map->entries[i];
        if (entry->name)
            *probe(&grown, (struct slice){entry->name, entry->size}, entry->hash) = *entry;
    }
    memory_free(memory, map->entries);
    *map = grown;
}

void *name_map_get(const struct name_map *map, struct slice name)
{
    return map->count ? probe(map, name, hash_name(name))->value : NULL;
}

void **name_map_slot(struct memory *memory, struct name_map *map, struct slice name)
{
    if (name.size > UINT32_MAX)
        memory_fail(memory);
    if (2 * map->count >= map->capacity)
        grow(memory, map);
    const uint32_t hash = hash_name(name);
    struct name_entry *entry = probe(map, name, hash);
    if (!entry->name) {
        *entry = (struct name_entry){.name = name.data ? name.data : "", .size = (uint32_t)name.size, .hash = hash};
        map->count++;
    }
    return &entry->value;
}
