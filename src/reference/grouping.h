// Merges the texts that are the same for several processors, in the order in which they first appear.
#ifndef WAVESMITH_REFERENCE_GROUPING_H
#define WAVESMITH_REFERENCE_GROUPING_H

#include "base/buffer.h"
#include "base/name_map.h"
#include "isa/target.h"

struct group {
    const char *text;
    bool has[PROCESSOR_COUNT];
};

// Zero-initialise to start.
struct grouping {
    struct name_map by_text;
    VECTOR(struct group *) groups;
};

// Empties `text`, whose memory the groups live in.
void add_to_group(struct grouping *grouping, struct buffer *text, const struct processor *processor);

#endif
