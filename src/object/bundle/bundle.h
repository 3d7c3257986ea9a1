// Clang's offload bundles: a table of ids and the files that they name, plain or compressed as a whole.
#ifndef WAVESMITH_OBJECT_BUNDLE_BUNDLE_H
#define WAVESMITH_OBJECT_BUNDLE_BUNDLE_H

#include "base/buffer.h"
#include "base/diagnostic.h"

#include <stdint.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"

enum { BUNDLE_HEADER_SIZE = sizeof BUNDLE_MAGIC - 1 + 8, BUNDLE_ENTRY_HEADER_SIZE = 24 };

// The runtime loads a code object in place if it starts on a page.
enum { CODE_OBJECT_ALIGNMENT = 4096 };

struct bundle_format {
    uint64_t alignment; // Of each entry; at least 1.
    unsigned version;   // Of the compressed format; 0 for a plain bundle.
    enum compression { COMPRESSION_ZLIB, COMPRESSION_ZSTD } method;
    int level; // Of zstd; 0 for its default.
};

struct bundle_entry {
    struct slice id; // Such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+".
    struct slice bytes;
};

struct bundle {
    VECTOR(struct bundle_entry) entries;
    size_t stored_size;          // How much of the input it takes up.
    struct bundle_format format; // As far as it shows.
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

static inline size_t compressed_header_size(unsigned version)
{
    return version == 1 ? 20 : version == 2 ? 24 : 32;
}

// What the header of a compressed bundle says of the plain one.
uint64_t bundle_hash(struct slice plain);

#endif
