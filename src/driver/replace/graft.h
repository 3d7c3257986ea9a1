// Replaces some kernels of a loadable code object with those of another. Nothing of the old object moves, so all else
// in it stays right, however its code counts addresses.
//
// Each piece of the patched object gets an address in the old one: it is *shared* if the old object has it already, and
// *carried* over if not (pieces.c). The distances that its code holds are then worked out again, and each shared piece
// must come out as the old object has it (relocate.c). There are two attempts. The first carries only the kernels, each
// into its old place if it fits there. If a function or a constant has changed too, the second carries all code and
// constants to the end of the file, at their own distances from each other. Variables are always shared. Last, the
// descriptors, the symbols and the metadata are brought up to date (graft.c, tables.c).
#ifndef WAVESMITH_DRIVER_REPLACE_GRAFT_H
#define WAVESMITH_DRIVER_REPLACE_GRAFT_H

#include "base/name_map.h"
#include "info/kernel_info.h"
#include "object/image.h"

// The advice for all that a graft cannot do.
#define PATCH_ALL "for that, patch the whole code object: run `dis` without --kernel"

struct opened_object {
    struct elf_file elf;
    struct code_object code;
    struct kernel_info *kernels;
    const struct metadata *metadata; // The first document, or NULL.
    struct name_map kernels_by_name; // To an item of `kernels`.
    struct name_map symbols_by_name; // Those that lie in sections.
};

// `old` has every kernel of `patched`. `out` is empty to start with. Returns false after reporting errors.
bool graft_kernels(const struct opened_object *old, const struct opened_object *patched, struct image *out);

#endif
