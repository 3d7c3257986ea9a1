// Gathers the outline of object/outline.h while instructions are emitted.
#ifndef WAVESMITH_ASM_OUTLINE_H
#define WAVESMITH_ASM_OUTLINE_H

#include "asm/assembler.h"
#include "isa/forms.h"

// `last` is NULL if the stretch ends because something other than an instruction follows.
void close_stretch(struct assembler *as, const struct parsed_instruction *last);

// Fills options->outline, once the object is complete.
void export_outline(struct assembler *as);

// `parsed` is the last instruction of `size` bytes, and has the register ends of them all. Only it may end a stretch.
static inline void outline_instructions(struct assembler *as, struct position start, size_t size,
                                        const struct parsed_instruction *parsed)
{
    struct stretch *open = &as->outliner.open.stretch;
    if (as->outliner.open.fragment != start.fragment || open->end != start.offset) {
        close_stretch(as, NULL);
        as->outliner.open = (struct early_stretch){.stretch.start = start.offset, .fragment = start.fragment};
    }
    open->end = start.offset + size;
    open->vgpr_end = parsed->vgpr_end > open->vgpr_end ? parsed->vgpr_end : open->vgpr_end;
    open->agpr_end = parsed->agpr_end > open->agpr_end ? parsed->agpr_end : open->agpr_end;
    open->sgpr_end = parsed->sgpr_end > open->sgpr_end ? parsed->sgpr_end : open->sgpr_end;
    if (form_controls_flow(parsed->instruction.form))
        close_stretch(as, parsed);
}

#endif
