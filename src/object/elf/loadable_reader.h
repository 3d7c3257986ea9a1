// A linked code object back to the object model: what a linker would need to make it again.
#ifndef WAVESMITH_OBJECT_ELF_LOADABLE_READER_H
#define WAVESMITH_OBJECT_ELF_LOADABLE_READER_H

#include "object/elf/reader.h"
#include "object/object.h"

// Dynamic relocations become the ones that cause them, and exported symbols are in the order that the linker met them.
// Kernel descriptors and .eh_frame get their relocations back; what the linker resolved in code stays as bytes.
// `*addresses` gets each section's, by its ordinal.
// `out` borrows all contents from the file, so it cannot go to the linker as it is.
bool loadable_read(const struct elf_file *elf, struct object *out, uint64_t **addresses);

#endif
