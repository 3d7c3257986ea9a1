// Writes offload bundles, with the bytes that clang's bundler gives.
#ifndef WAVESMITH_OBJECT_BUNDLE_WRITER_H
#define WAVESMITH_OBJECT_BUNDLE_WRITER_H

#include "object/bundle/bundle.h"
#include "object/image.h"

// Readers expect this entry before the code objects. It is empty.
#define HOST_ENTRY_ID "host-x86_64-unknown-linux-gnu-"

// Reports an id that is repeated or conflicts with another, and returns false.
bool bundle_ids_agree(struct memory *memory, const struct bundle_entry *entries, size_t count,
                      struct diagnostics *diagnostics);

// `out` is empty to start with, and borrows the entries. False if the format's version cannot state the size.
bool bundle_write(const struct bundle_entry *entries, size_t count, const struct bundle_format *format,
                  struct image *out);

#endif
