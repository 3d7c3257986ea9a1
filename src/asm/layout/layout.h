// This folder holds the sections while they are filled, and finishes them.
//
// Bytes go straight into a buffer (section.h). Something whose size is not known yet, such as an alignment after a
// .space of a later symbol, leaves a gap and starts a new fragment (fragment.h). Layout then sizes every gap again and
// again until no size changes, which gives each label its offset. After that, each field that waited for a value is
// filled in or becomes a relocation (fixup.h), and the result goes into the object (export.h).
#ifndef WAVESMITH_ASM_LAYOUT_LAYOUT_H
#define WAVESMITH_ASM_LAYOUT_LAYOUT_H

#include "asm/assembler.h"

// Sizes the gaps and places the fragments. It may be called again after more has been emitted.
void lay_out_sections(struct assembler *as);

// Reports gaps whose size cannot be found, and gives each section its data. False if a limit stopped it.
bool join_fragments(struct assembler *as);

#endif
