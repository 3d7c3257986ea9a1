// The state of one assembly, which all of src/asm shares.
#ifndef WAVESMITH_ASM_ASSEMBLER_H
#define WAVESMITH_ASM_ASSEMBLER_H

#include "asm/assemble.h"

struct assembler {
    const char *cursor;
    const char *statement; // Where the current statement's first word starts.
    struct memory *memory;
    const struct assemble_options *options;
    struct buffer *listing;      // Or NULL.
    struct object *object;       // Gets its sections and symbols after layout.
    struct target target;        // Its processor is NULL until a target is known.
    struct amdgpu_state *amdgpu; // NULL until the AMDGPU directives make it.
};

// Sets the target that the source names, with the options' attributes, and the symbols that describe it.
void asm_set_target(struct assembler *as, const struct target *target);

// Reports that no target is known yet, if so, and then returns false.
bool asm_require_target(struct assembler *as);

// Has run(as, context) called after layout, when every symbol has its value and asm_bytes_at() works.
// With a listing there is no layout, and no call.
void asm_after_layout(struct assembler *as, void (*run)(struct assembler *as, void *context), void *context);

#endif
