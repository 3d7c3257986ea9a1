// The last step: the sections, symbols and relocations go into the object.
#ifndef WAVESMITH_ASM_LAYOUT_EXPORT_H
#define WAVESMITH_ASM_LAYOUT_EXPORT_H

#include "asm/assembler.h"

void export_object(struct assembler *as);

#endif
