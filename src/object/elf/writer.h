// The object model to a relocatable ELF file, laid out as LLVM's assembler lays it out.
#ifndef WAVESMITH_OBJECT_ELF_WRITER_H
#define WAVESMITH_OBJECT_ELF_WRITER_H

#include "object/image.h"
#include "object/object.h"

// `out` is empty to start with, and borrows the sections' contents.
void object_write(const struct object *object, struct image *out);

#endif
