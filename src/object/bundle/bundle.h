// Clang's offload bundles: a table of ids and the files that they name, plain or compressed as a whole.
#ifndef WAVESMITH_OBJECT_BUNDLE_BUNDLE_H
#define WAVESMITH_OBJECT_BUNDLE_BUNDLE_H

#include "base/diagnostic.h"
#include "object/identity.h"
#include "object/image.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"

struct bundle_entry {
    struct slice id; // Such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+".
    struct slice bytes;
};

struct bundle {
    VECTOR(struct bundle_entry) entries;
    size_t stored_size; // How much of the input it takes up.
};

struct bundle_reader {
    struct memory *memory; // Gets the entries, and the decompressed bytes.
    struct diagnostics *diagnostics;
    const char *file;
    uint64_t file_offset; // Of the bundle, for messages.
    uint64_t decompressed_limit;
};

// Reads the bundle at the start of `bytes`, or reports why it cannot.
bool bundle_read(const struct bundle_reader *reader, struct slice bytes, struct bundle *out);

// The id under which the HIP runtime looks for a code object.
struct slice bundle_id(struct memory *memory, const struct target *target, struct identity identity);

// Writes the entries after the empty host entry that readers expect. `out` is empty to start with, and borrows them.
void bundle_write(const struct bundle_entry *entries, size_t count, struct image *out);

#endif
