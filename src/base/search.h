// Binary search.
#ifndef WAVESMITH_BASE_SEARCH_H
#define WAVESMITH_BASE_SEARCH_H

#include <stddef.h>

// How many of the first `count` indices meet the condition, where all that do come first. `index` names the variable
// that the condition uses.
#define PARTITION_POINT(count, index, condition)                                                                       \
    __extension__({                                                                                                    \
        size_t low_ = 0;                                                                                               \
        for (size_t high_ = (count); low_ < high_;) {                                                                  \
            const size_t index = low_ + (high_ - low_) / 2; /* NOLINT(bugprone-macro-parentheses) */                   \
            if (condition)                                                                                             \
                low_ = (index) + 1;                                                                                    \
            else                                                                                                       \
                high_ = (index);                                                                                       \
        }                                                                                                              \
        low_;                                                                                                          \
    })

#endif
