// This folder knows what a code object is. Its files at the top hold the two models, this one and the indexed view of
// code_object.h, and what they are made of: identities, descriptors and kernels. The subfolders are the file formats,
// each of which reads into these models or writes from them.
//
// This is a relocatable object in memory: what the assembler makes, and what the writer and the linker take.
//
// The model holds exactly what an ELF file would, in the file's order, and no policy. Whoever fills it has already left
// out temporary symbols and chosen what each relocation refers to. Names and contents are borrowed, never copied.
#ifndef WAVESMITH_OBJECT_OBJECT_H
#define WAVESMITH_OBJECT_OBJECT_H

#include "base/buffer.h"
#include "base/diagnostic.h"
#include "object/elf/format.h"
#include "object/identity.h"

// A place in a source, for the linker's errors. All zero if there is none.
struct object_origin {
    const char *file;
    size_t line, column;
    struct slice source_line;
};

struct object_relocation {
    uint64_t offset;
    int64_t addend;
    struct object_symbol *symbol; // One of the object's symbols, or NULL.
    const void *where;            // Anything that object.locate understands, or NULL.
    enum relocation_type type;
};

// The tables of symbols, strings, relocations and groups are no sections here: the writer makes them.
struct object_section {
    struct slice name;
    uint32_t type;  // SHT_*
    uint64_t flags; // SHF_*
    uint64_t alignment;
    uint64_t entry_size;
    uint64_t size;
    const char *data; // NULL for SHT_NOBITS. If the section has relocations, the linker applies them to it in place.
    struct object_section *linked; // For SHF_LINK_ORDER, or NULL.
    struct object_symbol *group;   // The signature of the section's group, or NULL.
    bool comdat;
    VECTOR(struct object_relocation) relocations;
    uint32_t ordinal; // Its place in object.sections.
};

enum symbol_place {
    SYMBOL_UNDEFINED,
    SYMBOL_IN_SECTION, // `value` is the offset.
    SYMBOL_ABSOLUTE,
    SYMBOL_COMMON, // `value` is the alignment.
    SYMBOL_LDS,    // From .amdgpu_lds; `value` is the alignment.
};

struct object_symbol {
    struct slice name; // Empty for STT_SECTION.
    struct object_section *section;
    uint64_t value, size;
    const void *where;  // Its definition or else its first use, for object.locate; or NULL.
    uint32_t ordinal;   // Its place in object.symbols.
    uint8_t place;      // An enum symbol_place.
    uint8_t binding;    // STB_*
    uint8_t type;       // STT_*
    uint8_t visibility; // STV_*
    bool undeclared;    // Undefined, and never named by .globl, .extern or the like: probably a typing error.
    bool versioned;     // Named by .symver.
};

// The tree of one note of HSA metadata.
struct metadata_document {
    const struct metadata *root;
    const void *where; // The start of its YAML, for object.locate; or NULL.
};

// Start one as (struct object){.memory = memory, .name = name}.
struct object {
    struct memory *memory;
    const char *name; // Of the file that it came from.
    struct identity identity;
    VECTOR(struct object_section *) sections;
    VECTOR(struct object_symbol *) symbols; // In any mix of bindings: the writer moves the local ones to the front.
    // What the section of type SECTION_TYPE_ADDRSIG lists. The writer makes that section's contents.
    VECTOR(struct object_symbol *) significant_symbols;
    const struct stated_layout *layout; // What the source asks of the linker, or NULL. An ELF file cannot hold it.
    // The trees that the assembler made its HSA metadata notes from, which saves unpacking those again.
    VECTOR(struct metadata_document) documents;
    // Turns a `where` into a place. May be NULL.
    struct object_origin (*locate)(const void *where);
    // Sends a note for each expansion and inclusion that led to a `where`. May be NULL.
    void (*trace)(const void *where, struct diagnostics *diagnostics);
    // What an undefined name probably means, such as a register; empty if nothing is near. May be NULL.
    struct slice (*suggest)(void *context, struct slice name);
    void *suggest_context;
};

// Each appends a zeroed item; a new section's alignment is 1. The addresses hold as long as the memory.
struct object_section *object_add_section(struct object *object, struct slice name, uint32_t type, uint64_t flags);
struct object_symbol *object_add_symbol(struct object *object, struct slice name);

#endif
