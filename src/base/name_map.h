// A hash map from names to pointers. It keeps the caller's key bytes, so they must outlive it.
#ifndef WAVESMITH_BASE_NAME_MAP_H
#define WAVESMITH_BASE_NAME_MAP_H

#include "base/memory.h"
#include "base/slice.h"

#include <stdint.h>

struct name_entry {
    struct slice name;
    void *value;
};

// Zero-initialise to start.
struct name_map {
    struct name_entry *entries; // In the order in which they came.
    size_t count;
    struct name_place *places; // Small, since a search for a new name misses the cache here.
    size_t place_count;
};

// Makes room for so many names in all, which spares a large map its growing.
void name_map_reserve(struct memory *memory, struct name_map *map, size_t names);

// NULL if the name is absent.
void *name_map_get(const struct name_map *map, struct slice name);

// The name's entry, whose value is NULL if it is new. The caller may then point its name at a copy. The address holds
// until the next call.
struct name_entry *name_map_enter(struct memory *memory, struct name_map *map, struct slice name);

static inline void **name_map_slot(struct memory *memory, struct name_map *map, struct slice name)
{
    return &name_map_enter(memory, map, name)->value;
}

#endif
