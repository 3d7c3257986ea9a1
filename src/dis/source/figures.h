// Writes a figure that the descriptor and the metadata share only once, so that one edit changes both.
//
// The number stands in the .amdhsa_kernel block, and the metadata names that directive. A descriptor rounds its counts
// of registers up, so the block takes the metadata's exact ones where they give the same bits. Figures that differ in
// the object stay two numbers.
#ifndef WAVESMITH_DIS_SOURCE_FIGURES_H
#define WAVESMITH_DIS_SOURCE_FIGURES_H

#include "base/name_map.h"
#include "dis/source/parts.h"
#include "object/descriptor.h"
#include "object/metadata/exact.h"

// The counts that a kernel's block says. 0 for the most that its bits allow.
struct exact_counts {
    uint16_t vgprs, sgprs;
};

struct figure_sharing {
    const struct source *source;
    struct name_map kernels; // Those whose block comes before the notes, by the name of the descriptor.
};

// The rewriter fills source->exact_counts, and holds as long as `sharing` does.
struct metadata_rewriter share_figures(const struct source *source, const struct object_section *notes,
                                       struct figure_sharing *sharing);

#endif
