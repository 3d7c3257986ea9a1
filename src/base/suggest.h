// "Did you mean": picks the known name that is nearest to a mistyped one.
#ifndef WAVESMITH_BASE_SUGGEST_H
#define WAVESMITH_BASE_SUGGEST_H

#include "base/slice.h"

// Start as (struct suggestion){.typed = name}. `best` stays empty while nothing offered is near enough.
struct suggestion {
    struct slice typed;
    struct slice best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, struct slice candidate);

#endif
