// This folder reads and writes ELF. This reader takes 64-bit little-endian files of any type and machine: it checks the
// headers once, and reads tables on request, without copying contents. Above it, object_reader.h and loadable_reader.h
// turn a file into the model of object/object.h, and writer.h turns that model into a relocatable file.
//
// Everything handed out has been checked against the file's bounds. A function that returns false has reported an
// error that names the damaged part.
#ifndef WAVESMITH_OBJECT_ELF_READER_H
#define WAVESMITH_OBJECT_ELF_READER_H

#include "base/buffer.h"
#include "base/diagnostic.h"
#include "object/identity.h"

struct elf_section {
    struct slice name;
    struct slice contents; // Empty for SHT_NOBITS.
    uint64_t flags, address, offset, size, entry_size;
    uint64_t alignment; // 0 or a power of two.
    uint32_t type, link, info;
};

struct elf_file {
    struct memory *memory;
    struct diagnostics *diagnostics;
    const char *name;
    struct slice bytes;
    uint16_t type, machine; // ET_*, EM_*
    uint64_t entry;
    struct identity identity;
    struct elf_section *sections; // By their index in the file, so the first is the null section.
    size_t section_count;
    Elf64_Phdr *segments; // The file range of each lies within `bytes`.
    size_t segment_count;
};

struct elf_symbol {
    struct slice name;
    const struct elf_section *section; // NULL unless it is defined in a section.
    uint64_t value, size;              // Not checked against the section.
    uint16_t special_index;            // If `section` is NULL: SHN_UNDEF, SHN_ABS, SHN_COMMON, SECTION_INDEX_LDS ...
    uint8_t binding, type, visibility;
};

struct elf_symbols {
    struct elf_symbol *items; // By their index in the table, so the first is the null symbol.
    size_t count;
};

struct elf_relocation {
    uint64_t offset; // Not checked: it is an address in a loadable file, and an offset in a relocatable one.
    int64_t addend;  // 0 for SHT_REL, whose addends are in the relocated bytes.
    uint32_t type;
    uint32_t symbol; // 0, or a valid index into the symbol table that the section's `link` names.
};

struct elf_relocations {
    struct elf_relocation *items;
    size_t count;
};

struct elf_note {
    struct slice owner; // Without its NUL.
    struct slice description;
    struct slice whole; // With its header and padding.
    uint32_t type;
};

struct elf_notes {
    struct elf_note *items;
    size_t count;
};

bool elf_has_magic(struct slice bytes);
bool elf_is_for_gpu(struct slice bytes); // By the machine in its header; false if that is cut short.

// Reads the headers only. `bytes` may have any alignment, and must outlive `elf`, as must `name`.
bool elf_open(struct elf_file *elf, struct memory *memory, struct diagnostics *diagnostics, const char *name,
              struct slice bytes);

// The first such section, or NULL.
const struct elf_section *elf_section_named(const struct elf_file *elf, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *elf, uint32_t type);

// `section` is of type SHT_SYMTAB or SHT_DYNSYM. NULL gives no symbols.
bool elf_read_symbols(const struct elf_file *elf, const struct elf_section *section, struct elf_symbols *out);

// `section` is of type SHT_RELA or SHT_REL. Its `link` and `info` are checked to be indices of sections.
bool elf_read_relocations(const struct elf_file *elf, const struct elf_section *section, struct elf_relocations *out);

// `section` is of type SHT_NOTE.
bool elf_read_notes(const struct elf_file *elf, const struct elf_section *section, struct elf_notes *out);

// The processor, xnack and sramecc of an AMDGPU file, from its header or from the note that version 2 uses. Returns
// false, and reports nothing, if it names no known processor.
bool elf_target(const struct elf_file *elf, struct target *target);

// Reports an error about the file, and returns false.
__attribute__((format(printf, 2, 3))) bool elf_error(const struct elf_file *elf, const char *format, ...);

#endif
