// Turns a code object into a source file that assembles to it again, and that can be edited.
//
// Every distance in the object is written as an expression over labels, so that it follows an edit. Where that cannot
// be done, the source gets an assertion, and the assembler refuses an edit that changes the distance.
//
// There are two passes. The first finds the branches, the addresses that code derives from the program counter, the
// relocations and the frames, and marks the places that need a label (references.c). The second writes the text in
// pieces, each a parallel job that only reads what the first has found (code.c, data.c). Instructions between two marks
// take a fast path. A loadable object is also linked on trial, to learn what the source must say of its layout
// (layout.c).
#ifndef WAVESMITH_DIS_SOURCE_SOURCE_H
#define WAVESMITH_DIS_SOURCE_SOURCE_H

#include "base/parallel.h"
#include "object/elf/reader.h"
#include "object/selection.h"

// Zero-initialise, then set what is needed.
struct source_options {
    const struct target *target; // For a file that names no known processor; may be NULL.
    struct slice attributes;     // As in -mattr. A kernel's descriptor decides its wave size.
    const char *kernel;          // A kernel_pattern, or NULL. Other kernels are left out.
    bool llvm_syntax;            // Only what LLVM assembles too; the rest becomes data.
    bool has_comments;           // Those of dis/comments/comments.h.
};

// Returns false if it reported an error. What cannot be said exactly, or cannot follow an edit, gets a warning.
bool disassemble_object(const struct job *job, const struct elf_file *elf, const struct source_options *options);

// Bare machine code, for options->target. Any bytes will do.
bool disassemble_bytes(const struct job *job, struct slice bytes, const struct source_options *options);

#endif
