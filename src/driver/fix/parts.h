// What the files behind fix.h share.
#ifndef WAVESMITH_DRIVER_FIX_PARTS_H
#define WAVESMITH_DRIVER_FIX_PARTS_H

#include "driver/fix/fix.h"
#include "ir/address/addresses.h"

// Why a fix is not made. The place of `culprit`, if it is known, ends the sentence.
struct obstacle {
    const char *text;
    struct place culprit;
};

// Nothing may be put before an instruction from `start` up to `end`.
struct barrier {
    struct place start;
    uint64_t end;
    struct obstacle obstacle;
};

typedef VECTOR(struct barrier) barrier_list;

struct insertion {
    const struct finding *finding;
    struct place place;       // Of the instruction that it goes before.
    const char *where;        // In the old text.
    struct slice text;        // In the new one.
    struct obstacle obstacle; // Its text is NULL for a fix that can be tried.
};

// ---- placement.c

// Gives each insertion a place outside the barriers, or else an obstacle, and sorts those with a place to the front, in
// the order of the text. Returns their number.
size_t place_insertions(const struct inspection *inspection, barrier_list *barriers, struct insertion *insertions,
                        size_t count);

// The text with the insertions, padded for the assembler. It sets their `text`.
struct slice insert_fixes(struct memory *memory, struct slice text, struct insertion *insertions, size_t count);

// ---- offset_map.c

// The bytes from `old_start` up to the next stretch have all moved alike.
struct moved_bytes {
    uint64_t old_start, new_start;
    uint64_t inserted; // How many bytes of fixes come right before `new_start`.
};

struct section_map {
    const struct object_section *old, *new;
    VECTOR(struct moved_bytes) moves;
};

// What a source assembled to before a round of fixes, and what the proofs of that round all need of it.
struct original {
    const struct inspection *inspection;
    struct addresses addresses;
    unsigned char **free_bits; // By section, for each byte: the bits that follow the layout, and are checked apart.
};

struct offset_map {
    struct section_map *sections; // By ordinal.
};

void study_original(const struct inspection *inspection, struct original *out);

// Pairs the bytes of the two. Fails, with the reason, unless they differ only by the insertions, by padding and in the
// free bits.
bool map_offsets(struct memory *memory, const struct original *original, const struct inspection *fixed,
                 const struct insertion *insertions, size_t count, struct offset_map *out, struct obstacle *reason);

const struct moved_bytes *move_of(const struct offset_map *map, struct place old);
struct place new_place(const struct offset_map *map, struct place old);

// For a place in a fix, the instruction after it.
struct place old_place(const struct offset_map *map, struct place new);

// Sections that describe the code, and that the assembler makes anew from its labels.
static inline bool describes_code(const struct object_section *section)
{
    return !(section->flags & SHF_ALLOC) || slice_is(section->name, ".eh_frame");
}

bool is_padding_word(const struct code_object *code, struct place place);

// ---- proof.c

// Appends the addresses of all the code.
void find_all_addresses(struct memory *memory, const struct code_object *code, struct addresses *out);

// Adds a barrier for the code whose bytes are counted in a way that no proof can follow.
void bar_opaque_code(const struct original *original, barrier_list *barriers);

// True if every branch, address, symbol and relocation of the fixed code reaches what it did in the original. Otherwise
// it gives a reason, and adds a barrier for each distance that is written as a number.
bool prove_same_targets(struct memory *memory, const struct original *original, const struct inspection *fixed,
                        const struct offset_map *map, barrier_list *barriers, struct obstacle *reason);

#endif
