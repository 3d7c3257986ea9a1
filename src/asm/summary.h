// Gathers the summary of object/code_summary.h while instructions are emitted.
#ifndef WAVESMITH_ASM_SUMMARY_H
#define WAVESMITH_ASM_SUMMARY_H

#include "asm/symbol.h"
#include "isa/forms.h"
#include "object/code_summary.h"
#include "syntax/parse.h"

// A run before layout: its offsets are those of positions in its fragment.
struct early_run {
    struct code_run run;
    struct fragment *fragment; // NULL if none is open.
    const struct expression *branch_target;
};

struct declared_vgprs {
    const struct asm_symbol *descriptor;
    int64_t count;
};

struct summarizer {
    struct memory *memory; // NULL if no summary is wanted.
    VECTOR(struct declared_vgprs) declarations;
    struct early_run open;
    VECTOR(struct early_run) closed;
};

// Ends the open run with the instruction `last`. That is NULL if the run ends because something other than an
// instruction follows.
void close_run(struct summarizer *summarizer, const struct parsed_instruction *last);

// Fills options->summary, once the object is complete.
void export_summary(struct assembler *as);

// `parsed` is the last instruction of `size` bytes, and has the register ends of them all. Only it may end a run.
static inline void summarize_instructions(struct summarizer *summarizer, const struct target *target,
                                          struct position start, size_t size, const struct parsed_instruction *parsed)
{
    struct code_run *open = &summarizer->open.run;
    const bool wave64 = target_has(target, FEATURE_WAVE64);
    if (summarizer->open.fragment != start.fragment || open->end != start.offset || open->wave64 != wave64) {
        close_run(summarizer, NULL);
        summarizer->open =
            (struct early_run){.run = {.start = start.offset, .wave64 = wave64}, .fragment = start.fragment};
    }
    open->end = start.offset + size;
    open->vgpr_end = parsed->vgpr_end > open->vgpr_end ? parsed->vgpr_end : open->vgpr_end;
    open->agpr_end = parsed->agpr_end > open->agpr_end ? parsed->agpr_end : open->agpr_end;
    open->sgpr_end = parsed->sgpr_end > open->sgpr_end ? parsed->sgpr_end : open->sgpr_end;
    if (form_controls_flow(parsed->instruction.form))
        close_run(summarizer, parsed);
}

#endif
