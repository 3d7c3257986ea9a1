#ifndef WAVESMITH_BASE_SORT_H
#define WAVESMITH_BASE_SORT_H

#include <stdlib.h>

// qsort() for items that are nearly always in order already. `items` may be NULL if there are none.
static inline void sort_unless_sorted(void *items, size_t count, size_t size,
                                      int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((const char *)items + (i - 1) * size, (const char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

#endif
