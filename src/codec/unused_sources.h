// Tells which convention some code follows for the source fields that its instructions do not use.
#ifndef WAVESMITH_CODEC_UNUSED_SOURCES_H
#define WAVESMITH_CODEC_UNUSED_SOURCES_H

#include "isa/target.h"

// Counts of instructions: as with +zero-unused-sources, and as without.
struct unused_sources {
    size_t zeroed, filled;
};

// Adds to the counts. It stops once they are enough to tell.
void count_unused_sources(const struct target *target, const char *bytes, size_t size, struct unused_sources *counts);

#endif
