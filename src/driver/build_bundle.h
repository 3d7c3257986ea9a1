// Sources and objects for several targets to one offload bundle.
#ifndef WAVESMITH_DRIVER_BUILD_BUNDLE_H
#define WAVESMITH_DRIVER_BUILD_BUNDLE_H

#include "driver/build.h"

// Like build_output() for a loadable object, with one for each target id. A file may also be a loadable code object,
// which goes in as it is.
bool build_bundle(const struct source_file *files, size_t count, const struct build_options *options,
                  struct diagnostics *diagnostics, struct image *out);

#endif
