// Tells which convention some code follows for the source fields that its instructions do not use.
#ifndef WAVESMITH_CODEC_UNUSED_SOURCES_H
#define WAVESMITH_CODEC_UNUSED_SOURCES_H

#include "codec/instruction.h"

// Counts of instructions: as with +zero-unused-sources, and as without.
struct unused_sources {
    size_t zeroed, filled;
};

// Adds to the counts. It stops once they are enough to tell.
void count_unused_sources(const struct target *target, const char *bytes, size_t size, struct unused_sources *counts);

// Gives those fields the value that they have with +zero-unused-sources, whatever they hold.
void clear_unused_sources(struct instruction *instruction);

#endif
