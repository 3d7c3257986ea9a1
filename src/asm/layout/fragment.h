// How a section is held while it is filled.
//
// Bytes go straight into their subsection's buffer. Where the size of something is not known yet, a gap is noted and a
// new fragment starts; layout then finds how far each fragment shifts. Most sections never need a second fragment.
#ifndef WAVESMITH_ASM_LAYOUT_FRAGMENT_H
#define WAVESMITH_ASM_LAYOUT_FRAGMENT_H

#include "asm/layout/section.h"
#include "base/name_map.h"
#include "object/object.h"

enum gap_kind {
    GAP_NONE,
    GAP_ALIGNMENT,
    GAP_PREFERRED_ALIGNMENT, // Up to `alignment`, but no more than the bytes up to the label `value` call for.
    GAP_FILL,                // `value` copies of the pattern.
    GAP_ORIGIN,
    GAP_UNSIGNED_LEB,
    GAP_SIGNED_LEB,
    GAP_AFTER_BRANCH, // A no-op if the branch to `value` would hit FEATURE_BRANCH_OFFSET_3F_BUG.
};

struct pattern {
    uint64_t bits;
    uint8_t size; // 1 to 8, or more if all bits are 0.
    bool is_code; // Pad with no-ops instead.
};

struct gap {
    enum gap_kind kind;
    struct pattern pattern;
    const struct expression *value;
    uint64_t alignment;
    uint64_t most; // An alignment that needs more bytes than this is left out; 0 for no limit.
    struct location location;
    uint64_t size; // Set by layout.
};

struct fragment {
    struct subsection *subsection;
    struct fragment *next;
    uint64_t end;   // Of its bytes, where its gap goes. Not kept up for the last fragment.
    uint64_t shift; // From a position's offset to the offset in the section.
    struct gap gap;
};

struct subsection {
    struct buffer bytes;
    uint64_t zeros; // Takes the place of `bytes` in an SHT_NOBITS section.
    struct fragment *last;
    struct fragment first;
    struct asm_section *section;
    uint64_t number;
};

// What tells a section from others.
struct section_key {
    struct slice name;
    struct asm_symbol *group;
    struct asm_symbol *linked;
    uint64_t unique; // The id plus one, or 0.
};

struct asm_section {
    struct section_key key;
    uint32_t type;
    uint64_t flags;
    uint64_t entry_size;
    uint64_t alignment;
    bool comdat;
    bool has_instructions;
    struct asm_symbol *symbol;
    struct location location; // Where it was first named.
    VECTOR(struct subsection *) subsections;
    struct debug_section *debug; // Or NULL.

    uint64_t size; // Set by layout, like the next two.
    char *data;
    struct object_section *exported;
};

struct section_choice {
    struct subsection *current, *previous;
};

struct section_table {
    struct subsection *current, *previous;
    VECTOR(struct section_choice) stack;
    VECTOR(struct asm_section *) all;
    struct name_map by_key;
    struct name_map subsections;
    uint64_t total_size; // Of the bytes in all of them.
    struct buffer key_text;
    bool is_listed; // The listing has named a section.
    bool has_ident;
};

static inline struct asm_section *position_section(struct position position)
{
    return position.fragment->subsection->section;
}

// The offset in the section; before layout, it means something only beside others of the same fragment.
static inline uint64_t position_offset(struct position position)
{
    return position.offset + position.fragment->shift;
}

// NULL if there is no such section.
struct asm_section *find_section(struct assembler *as, const struct section_key *key);
struct asm_section *add_section(struct assembler *as, const struct section_key *key, uint32_t type, uint64_t flags);

// Makes it the current one, and remembers the one before for .previous.
void switch_section(struct assembler *as, struct asm_section *section, uint64_t subsection);

// Counts bytes against the limit on the size of sections. If they pass it, reports that and halts.
bool claim_section_bytes(struct assembler *as, uint64_t size, struct location location);

// Fills the gap at once if its size is known, and otherwise leaves it to layout.
void emit_gap(struct assembler *as, const struct gap *gap);
void emit_pattern(struct assembler *as, struct pattern pattern, uint64_t count);
void emit_leb(struct assembler *as, int64_t value, bool is_signed);

// The padding that an alignment gap needs at that offset.
uint64_t alignment_padding(const struct gap *gap, uint64_t offset);

// Writes `size` bytes of the pattern. Those that are left over at the front are zeros.
void write_pattern(const struct assembler *as, struct pattern pattern, char *out, uint64_t size);

enum { LONGEST_LEB = 10 };

// Writes at least `least_size` bytes, and returns how many.
size_t write_leb(int64_t value, bool is_signed, size_t least_size, char out[LONGEST_LEB]);

#endif
