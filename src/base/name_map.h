// A hash map from names to pointers. It keeps the caller's key bytes, so they must outlive it.
#ifndef WAVESMITH_BASE_NAME_MAP_H
#define WAVESMITH_BASE_NAME_MAP_H

#include "base/memory.h"
#include "base/slice.h"

#include <stdint.h>

struct name_entry {
    const char *name;
    void *value;
    uint32_t size;
    uint32_t hash;
};

// Zero-initialise to start.
struct name_map {
    struct name_entry *entries;
    size_t count;
    size_t capacity;
};

// NULL if the name is absent.
void *name_map_get(const struct name_map *map, struct slice name);

// Where the name's value is kept, NULL for a new name. The address holds until the next call.
void **name_map_slot(struct memory *memory, struct name_map *map, struct slice name);

#endif
