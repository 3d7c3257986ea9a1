// Reads off a linked code object everything that its linker chose.
#ifndef WAVESMITH_OBJECT_ELF_LOADABLE_LAYOUT_H
#define WAVESMITH_OBJECT_ELF_LOADABLE_LAYOUT_H

#include "object/elf/reader.h"
#include "object/layout.h"
#include "object/object.h"

// `object` is what loadable_read() made of the file. A value that no linker would choose is left out.
void loadable_layout(const struct elf_file *elf, const struct object *object, struct stated_layout *out);

#endif
