// Links a loadable code object again from its parts, to learn whether that gives the same loaded image.
#ifndef WAVESMITH_DIS_SOURCE_TRIAL_LINK_H
#define WAVESMITH_DIS_SOURCE_TRIAL_LINK_H

#include "object/code_object.h"
#include "object/layout.h"

struct trial {
    const struct elf_file *elf;
    const struct code_object *code;
    const struct object_section *const *sections; // In the order of the source.
    size_t section_count;
    const struct object_section *got; // If not NULL, the linker is to make this section from the code's references.
    const struct stated_layout *layout;
};

// If the image is not the same, `difference` names the first part of it that differs, or is empty if the link failed.
bool trial_link(struct memory *memory, const struct trial *trial, struct slice *difference);

#endif
