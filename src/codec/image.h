// The sizes of an image instruction's data and address, which follow from its opcode and modifiers.
#ifndef WAVESMITH_CODEC_IMAGE_H
#define WAVESMITH_CODEC_IMAGE_H

#include "codec/fields.h"

enum { MAX_ADDRESS_ENTRIES = 13 };

// An address is one run of registers, or a list of runs.
struct address {
    uint8_t entry_count;
    uint8_t first[MAX_ADDRESS_ENTRIES];
    uint8_t count[MAX_ADDRESS_ENTRIES];
};

unsigned image_data_count(const struct target *target, const struct instruction *instruction);

// How the address must be split: into a list if `as_list`, else into one run. Fills all but `first`.
void image_address_shape(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                         bool as_list, struct address *out);

// Whether one run of `count` registers will do, though the shape asks for another number.
bool image_address_tolerates(const struct instruction *instruction, unsigned needed, unsigned count);

void get_image_address(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                       struct address *out);
void put_image_address(struct instruction *instruction, const struct slot *slot, const struct address *address);

// False if the instruction's bytes hold too few entries, or a run goes past the last VGPR.
bool image_address_is_whole(const struct target *target, const struct instruction *instruction,
                            const struct slot *slot);

static inline bool takes_address_list(const struct slot *slot)
{
    return slot->pieces[1].width != 0;
}

// From gfx12 on every entry has a field of its own, so there is no other way to write an address.
static inline bool needs_address_list(const struct instruction *instruction, const struct slot *slot)
{
    return takes_address_list(slot) && !find_slot(form_layout(instruction->form), FIELD_NSA);
}

// Before gfx10 the size of an address is not encoded. This is the least that the opcode needs; 0 if there is no
// telling.
unsigned least_address_count(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot);

#endif
