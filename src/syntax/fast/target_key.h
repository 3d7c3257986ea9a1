// What a cache has to know of the target that it was made for. The rest of a target is worked out from these, so a
// cache whose key still fits cannot be stale.
#ifndef WAVESMITH_SYNTAX_FAST_TARGET_KEY_H
#define WAVESMITH_SYNTAX_FAST_TARGET_KEY_H

#include "isa/target.h"

struct target_key {
    const struct processor *processor;
    struct feature_set features;
};

static inline struct target_key key_of(const struct target *target)
{
    return (struct target_key){target->processor, target->features};
}

static inline bool is_key_of(const struct target_key *key, const struct target *target)
{
    return key->processor == target->processor && !memcmp(&key->features, &target->features, sizeof key->features);
}

#endif
