// Changes a linked ELF file, for any machine, without moving anything that it loads.
//
// Bytes are overwritten where they are. What needs more room goes after the file's end, at addresses above all its
// segments. The tables of segments and sections follow it there, since they grow too.
#ifndef WAVESMITH_OBJECT_ELF_EDIT_H
#define WAVESMITH_OBJECT_ELF_EDIT_H

#include "object/elf/reader.h"
#include "object/image.h"

struct file_patch {
    uint64_t offset;
    struct slice bytes; // With no data, zeros.
};

struct moved_section {
    size_t index;
    struct slice bytes;
};

// All slices are borrowed until the image has been written.
struct elf_edit {
    const struct elf_file *elf;
    Elf64_Ehdr header;
    VECTOR(Elf64_Shdr) sections;
    VECTOR(Elf64_Phdr) segments;
    VECTOR(struct file_patch) patches;
    VECTOR(struct moved_section) moved;
    struct buffer names; // Of the sections.
    uint64_t kept_size;  // Of the old file.
    uint64_t page;       // The largest alignment of a segment.
    uint64_t base, end;  // The addresses that are added.
    uint64_t table;      // The address of the table of segments, in the first page of them.
};

// Reports a file that cannot be extended, and returns false.
bool elf_edit_start(struct elf_edit *edit, const struct elf_file *elf);

// If an earlier edit put only this section after the file's end, gives its room back. Call it before any other.
void elf_edit_reclaim(struct elf_edit *edit, size_t section);

// Patches must lie within the file. Of two that overlap, the one that starts first counts.
void elf_edit_patch(struct elf_edit *edit, uint64_t offset, struct slice bytes);

// Patches in a copy of the value.
void elf_edit_store(struct elf_edit *edit, uint64_t offset, const void *value, size_t size);

// Returns the address of so many bytes, on pages of their own.
uint64_t elf_edit_reserve(struct elf_edit *edit, uint64_t size, uint64_t alignment);

// Returns the index of a new section with the type, flags and alignment of `like`, and its name after a prefix.
size_t elf_edit_add_section(struct elf_edit *edit, const struct elf_section *like, const char *prefix);

// Gives a section new contents after the file's end. A loaded one goes to a reserved address, higher than any before.
void elf_edit_move(struct elf_edit *edit, size_t section, uint64_t address, struct slice bytes);

// `out` is empty to start with.
void elf_edit_finish(struct elf_edit *edit, struct image *out);

// The file with just the patches, which it sorts.
void append_patched(struct slice file, struct file_patch *patches, size_t count, struct image *out);

#endif
