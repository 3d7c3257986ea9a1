// What a source may say, in a .wavesmith_layout block, in place of the linker's own choices.
#ifndef WAVESMITH_OBJECT_LAYOUT_H
#define WAVESMITH_OBJECT_LAYOUT_H

#include "base/buffer.h"

#include <stdint.h>

struct layout_segment {
    uint32_t type, flags; // PT_*, PF_*
    uint64_t alignment;
    bool has_headers; // It starts with the file's headers.
    bool fills_page;  // Its size in memory goes up to the end of a page.
    VECTOR(struct slice) sections;
};

// A section stays there while what is before it fits, and otherwise moves by whole pages.
struct layout_place {
    struct slice section;
    uint64_t address, offset;
};

// The value counts only for a tag that the linker does not work out itself.
struct layout_entry {
    int64_t tag;
    uint64_t value;
    struct slice text; // For a tag whose value is a string; NULL for any other.
};

// Each part that is empty or 0 is left to the linker.
struct stated_layout {
    VECTOR(struct layout_segment) segments; // The PT_LOADs also give the order of the sections.
    VECTOR(struct layout_place) places;
    VECTOR(struct layout_entry) dynamic;
    uint32_t gnu_hash_buckets, gnu_hash_words, gnu_hash_shift, hash_buckets;
    bool stores_addends; // A field that the loader fills in holds the addend, not 0.
};

// Bounds that keep sums of addresses, and the tables, within reason.
#define LAYOUT_ADDRESS_LIMIT (UINT64_C(1) << 48)
enum { LAYOUT_TABLE_LIMIT = 1 << 24 };

enum layout_words { SEGMENT_TYPES, DYNAMIC_TAGS };

// "LOAD" for PT_LOAD, and so on. NULL for a number without a name.
const char *layout_word(enum layout_words words, int64_t number);
bool layout_number(enum layout_words words, struct slice word, int64_t *number);

bool dynamic_tag_takes_text(int64_t tag);

// The tags that describe the linker's tables.
bool dynamic_tag_is_computed(int64_t tag);

#endif
