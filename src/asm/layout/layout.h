// Layout: the size of every gap, and with it the offset of every label.
#ifndef WAVESMITH_ASM_LAYOUT_LAYOUT_H
#define WAVESMITH_ASM_LAYOUT_LAYOUT_H

#include "asm/assembler.h"

// May be called again after more has been emitted.
void lay_out_sections(struct assembler *as);

// Reports gaps whose size cannot be found, and gives each section its data. False if a limit stopped it.
bool join_fragments(struct assembler *as);

#endif
