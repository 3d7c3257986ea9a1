#include "base/name_map.h"

#include "base/bytes.h"

enum { SMALLEST_MAP = 32 };

struct name_place {
    uint32_t hash;
    uint32_t number; // Of the entry, from 1; 0 for a free place.
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static inline uint32_t hash_name(struct slice name)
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

static inline struct name_place *probe(const struct name_map *map, struct slice name, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_place *place = &map->places[i & (map->place_count - 1)];
        if (!place->number || (place->hash == hash && slice_equal(map->entries[place->number - 1].name, name)))
            return place;
    }
}

void name_map_reserve(struct memory *memory, struct name_map *map, size_t names)
{
    if (names > UINT32_MAX / 4)
        memory_fail(memory);
    size_t count = SMALLEST_MAP;
    while (count < 2 * names)
        count *= 2;
    if (count <= map->place_count)
        return;
    map->entries = memory_resize(memory, map->entries, count / 2, sizeof *map->entries);
    struct name_place *places = memset(memory_resize(memory, NULL, count, sizeof *places), 0, count * sizeof *places);
    for (size_t old = 0; old < map->place_count; old++) {
        if (!map->places[old].number)
            continue;
        size_t i = map->places[old].hash;
        while (places[i & (count - 1)].number)
            i++;
        places[i & (count - 1)] = map->places[old];
    }
    memory_free(memory, map->places);
    map->places = places;
    map->place_count = count;
}

void *name_map_get(const struct name_map *map, struct slice name)
{
    const size_t number = map->count ? probe(map, name, hash_name(name))->number : 0;
    return number ? map->entries[number - 1].value : NULL;
}

struct name_entry *name_map_enter(struct memory *memory, struct name_map *map, struct slice name)
{
    if (2 * map->count >= map->place_count)
        name_map_reserve(memory, map, map->count + 1);
    const uint32_t hash = hash_name(name);
    struct name_place *place = probe(map, name, hash);
    if (!place->number) {
        map->entries[map->count++] = (struct name_entry){name};
        *place = (struct name_place){hash, (uint32_t)map->count};
    }
    return &map->entries[place->number - 1];
}
