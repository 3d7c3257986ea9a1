// Lines up two sequences, by Myers's algorithm for the shortest edit script.
#ifndef WAVESMITH_INFO_DIFF_ALIGNMENT_H
#define WAVESMITH_INFO_DIFF_ALIGNMENT_H

#include "base/memory.h"

#include <stdint.h>

#define NO_PARTNER SIZE_MAX

struct sequence {
    const uint64_t *keys;
    size_t count;
};

// For each item of `a`, the index of the equal item of `b` that it is kept as, or NO_PARTNER. The time grows in
// proportion to the sequences: where they differ in very many places, the script may not be the shortest.
size_t *align_sequences(struct memory *memory, struct sequence a, struct sequence b);

#endif
