// Gathers the summary of object/code_summary.h while instructions are emitted.
#ifndef WAVESMITH_ASM_SUMMARY_H
#define WAVESMITH_ASM_SUMMARY_H

#include "asm/assembler.h"
#include "isa/forms.h"

// `last` is NULL if the run ends because something other than an instruction follows.
void close_run(struct assembler *as, const struct parsed_instruction *last);

// Fills options->summary, once the object is complete.
void export_summary(struct assembler *as);

// `parsed` is the last instruction of `size` bytes, and has the register ends of them all. Only it may end a run.
static inline void summarize_instructions(struct assembler *as, struct position start, size_t size,
                                          const struct parsed_instruction *parsed)
{
    struct code_run *open = &as->summarizer.open.run;
    const bool wave64 = target_has(&as->target, FEATURE_WAVE64);
    if (as->summarizer.open.fragment != start.fragment || open->end != start.offset || open->wave64 != wave64) {
        close_run(as, NULL);
        as->summarizer.open =
            (struct early_run){.run = {.start = start.offset, .wave64 = wave64}, .fragment = start.fragment};
    }
    open->end = start.offset + size;
    open->vgpr_end = parsed->vgpr_end > open->vgpr_end ? parsed->vgpr_end : open->vgpr_end;
    open->agpr_end = parsed->agpr_end > open->agpr_end ? parsed->agpr_end : open->agpr_end;
    open->sgpr_end = parsed->sgpr_end > open->sgpr_end ? parsed->sgpr_end : open->sgpr_end;
    if (form_controls_flow(parsed->instruction.form))
        close_run(as, parsed);
}

#endif
