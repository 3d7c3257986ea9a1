// Sources and objects in memory to an output file in memory, in one call.
#ifndef WAVESMITH_DRIVER_BUILD_H
#define WAVESMITH_DRIVER_BUILD_H

#include "asm/assemble.h"
#include "link/link.h"

enum output_kind {
    OUTPUT_LOADABLE,
    OUTPUT_RELOCATABLE, // Of exactly one source.
    OUTPUT_RAW,
};

// Zero-initialise, then set what is needed.
struct build_options {
    enum output_kind kind;
    struct assemble_options assemble;
    struct link_options link;
    __typeof__(assemble) *assembler; // If not NULL, is called in place of assemble().
};

static inline struct object *build_object(struct memory *memory, const struct source_file *file,
                                          const struct build_options *options, struct diagnostics *diagnostics)
{
    return (options->assembler ? options->assembler : assemble)(memory, file, &options->assemble, diagnostics);
}

// Each of the files, of which there is at least one, is a source or a relocatable ELF object. Returns false after
// reporting errors. Call it inside memory_guard() on out->memory; `out` is empty to start with, and borrows from the
// files.
bool build_output(const struct source_file *files, size_t count, const struct build_options *options,
                  struct diagnostics *diagnostics, struct image *out);

#endif
