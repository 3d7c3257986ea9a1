// Puts a patched code object back into a code object, a bundle or a host file.
//
// The member that it replaces is the one for its target that has its kernels. If it has all of that member's kernels,
// it takes the member's place whole. Otherwise its kernels are grafted onto the member (graft.h). The container is then
// written again (object/bundle/rewrite.h).
#ifndef WAVESMITH_DRIVER_REPLACE_REPLACE_H
#define WAVESMITH_DRIVER_REPLACE_REPLACE_H

#include "isa/target.h"
#include "object/bundle/container.h"
#include "object/image.h"

struct replace_options {
    const struct target *target; // Chooses members, in place of the patched object's own. May be NULL.
    const size_t *bundle;        // Chooses members too. May be NULL.
    bool replaces_all;           // Every member that fits, where several would be an error.
    bool is_forced;              // Takes another target, changed arguments and missing variables.
};

// `out` is empty to start with, and borrows both inputs. Returns false after reporting errors.
bool replace_code(const struct container *container, const char *patched_name, struct slice patched,
                  const struct replace_options *options, struct diagnostics *diagnostics, struct image *out);

#endif
