// What the files behind graft.h share.
#ifndef WAVESMITH_DRIVER_REPLACE_PARTS_H
#define WAVESMITH_DRIVER_REPLACE_PARTS_H

#include "driver/replace/graft.h"
#include "ir/address/addresses.h"
#include "object/elf/edit.h"

// A symbol that is carried over has it after its name. A section has it before, so that no later link joins it to
// another.
#define CARRIED_MARK ".patched"

// Bytes of the patched object, and where they are in the result.
struct graft_piece {
    struct place from;
    uint64_t size;
    uint64_t address;
    const char *old_bytes; // What a shared piece must equal, or NULL.
    size_t section;        // Of a carried piece: the index of its section in the result.
};

struct piece_list {
    VECTOR(struct graft_piece) pieces; // By section and offset, once sort_pieces() has run.
};

struct grafted_kernel {
    const struct kernel *old, *patched;
    uint64_t room; // For new code in its old place, or 0 if the old code must stay.
    bool is_in_place;
};

struct graft {
    struct memory *memory;
    const struct opened_object *old, *patched;
    struct grafted_kernel *kernels; // One for each of the patched object's.
    struct addresses addresses;     // Of all its code.

    // Each attempt starts these anew.
    struct elf_edit edit;
    struct piece_list shared, carried; // A shared piece may lie within a carried one, and then counts.
    char **contents;                   // A copy of each section of the patched object, by its ordinal.
    struct buffer problem;             // Why the attempt failed.
};

static inline uint64_t address_of(const struct opened_object *object, struct place place)
{
    return section_index(&object->code, place.section)->address + place.offset;
}

// The object model borrows each section's name from the file, which tells them apart even if two are alike.
static inline const struct elf_section *file_section(const struct opened_object *object,
                                                     const struct object_section *section)
{
    const struct elf_section *each = object->elf.sections + 1;
    while (each->name.data != section->name.data || each->contents.data != section->data)
        each++;
    return each;
}

static inline uint64_t file_offset(const struct opened_object *object, struct place place)
{
    return (uint64_t)(place.section->data - object->elf.bytes.data) + place.offset;
}

// ---- pieces.c. A function that returns false has found something that the old object lacks.

// Variables, descriptors and the GOT. Reports what it cannot share.
bool share_variables(struct graft *graft);

// For the first attempt: every function but the kernels, and every constant.
bool share_functions_and_constants(struct graft *graft);

// For the second: the constants that the host can see, and so may write.
void share_exported_constants(struct graft *graft);

void sort_pieces(struct piece_list *list);

// The piece that holds the place or ends at it, or NULL.
const struct graft_piece *piece_at(const struct piece_list *list, struct place place);

// ---- relocate.c

// Updates graft->contents, or else sets graft->problem and returns false.
bool relocate_pieces(struct graft *graft);

// ---- tables.c. Both report what is wrong and return false.

bool update_symbols(struct graft *graft);
bool update_metadata(struct graft *graft);

#endif
