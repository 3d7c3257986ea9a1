// A relocatable ELF file to the object model.
#ifndef WAVESMITH_OBJECT_ELF_OBJECT_READER_H
#define WAVESMITH_OBJECT_ELF_OBJECT_READER_H

#include "object/elf/reader.h"
#include "object/object.h"

// Reports an error and returns false if the file is damaged or is no relocatable AMDGPU object. `out` borrows the
// file's bytes; only sections with relocations are copied.
bool object_read(const struct elf_file *elf, struct object *out);

// The same, but nothing is copied, so the object cannot go to the linker.
bool object_view(const struct elf_file *elf, struct object *out);

#endif
