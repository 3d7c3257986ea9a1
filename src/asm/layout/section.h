// Sections while they are filled, positions in them, and emitting bytes and values.
#ifndef WAVESMITH_ASM_LAYOUT_SECTION_H
#define WAVESMITH_ASM_LAYOUT_SECTION_H

#include "asm/source/source.h"

#include <stdint.h>

struct expression;
struct asm_section;

// A run of bytes that moves as a whole when layout finds the size of something before it.
struct fragment;

struct position {
    struct fragment *fragment;
    uint64_t offset; // Among the bytes of its subsection, before layout.
};

// The section of that name, which is made with that SHT_* type and those SHF_* flags if there is none.
struct asm_section *asm_section(struct assembler *as, struct slice name, uint32_t type, uint64_t flags);

// Switches to the section (NULL stays in this one), and back, without a trace in the listing.
void asm_push_section(struct assembler *as, struct asm_section *section);
void asm_pop_section(struct assembler *as);

struct position asm_here(const struct assembler *as);

// These add to the current section. None writes to the listing.
void asm_emit_bytes(struct assembler *as, const void *bytes, size_t size);
void asm_emit_number(struct assembler *as, uint64_t value, unsigned size);
void asm_emit_zeros(struct assembler *as, uint64_t count);

// `size` is 1, 2, 4 or 8. A value that is not known yet is filled in after layout, or becomes a relocation.
void asm_emit_value(struct assembler *as, const struct expression *value, unsigned size, const char *where);

// Pads with zeros, and raises the section's alignment. `alignment` is a power of two.
void asm_emit_alignment(struct assembler *as, uint64_t alignment);

// After layout: the bytes that were emitted at the position.
char *asm_bytes_at(struct position position);

#endif
