// Finds the GPU files in whatever users have: a code object, a bundle or an offload binary, or a host file with those.
// The first bytes tell which it is, and in a host file the names of the sections do. The walk reads one bundle after
// another (bundle.h), and holds only one decompressed bundle at a time.
#ifndef WAVESMITH_OBJECT_BUNDLE_CONTAINER_H
#define WAVESMITH_OBJECT_BUNDLE_CONTAINER_H

#include "object/bundle/bundle.h"

#define BITCODE_MAGIC "BC\xc0\xde"
#define DEFAULT_DECOMPRESSED_LIMIT (UINT64_C(1) << 30)

struct container_member {
    struct slice id; // Its bundle's name for it; empty if the file is this code object and nothing else.
    struct slice bytes;
    size_t bundle;              // Counted from 0 in the file.
    bool decompressed;          // Its bytes are no part of the file's.
    struct slice stored_bundle; // Its bundle as the file has it; empty if it is in none.
    size_t entry;               // Its index in that bundle.
};

struct container {
    const char *name;
    struct slice bytes;
    uint64_t decompressed_limit; // For one bundle.
    // Only what clang's bundler sees: the entries of bundles and of an object's bundle sections. The host's and the
    // empty ones count too, and a file with none is no error.
    bool entries_only;
};

// Whether the bytes start a bundle, plain or compressed, or an offload binary.
bool starts_bundle(struct slice bytes);

// Returns false to stop. Decompressed members hold only during the call.
typedef bool container_visitor(void *context, const struct container_member *members, size_t count);

// Hands over all members that are not the host's, in order, and as many at a time as need no memory together: a run of
// plain bundles, or one compressed bundle. Returns false if it reported an error or the visitor stopped it.
bool container_visit(const struct container *container, struct memory *memory, struct diagnostics *diagnostics,
                     container_visitor *visit, void *context);

#endif
