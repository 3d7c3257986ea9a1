// Puts new members into a container in place of old ones.
//
// Each bundle that changes is written again in the format that it had, and goes where it was if it fits. If one of a
// host file does not, the whole of .hip_fatbin moves to a new segment, and the pointers that the file hands to the HIP
// runtime follow it.
#ifndef WAVESMITH_OBJECT_BUNDLE_REWRITE_H
#define WAVESMITH_OBJECT_BUNDLE_REWRITE_H

#include "object/bundle/container.h"
#include "object/image.h"

struct replacement {
    struct container_member member; // As container_visit() gave it. Decompressed parts of it may have gone.
    struct slice bytes;
};

// The replacements are in the container's order. `out` is empty to start with, and borrows them and the container.
// Reports what cannot be done, and returns false.
bool container_rewrite(const struct container *container, const struct replacement *replacements, size_t count,
                       struct diagnostics *diagnostics, struct image *out);

#endif
