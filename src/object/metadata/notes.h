// The metadata in the notes of an ELF file. A function that returns false has reported the damage.
#ifndef WAVESMITH_OBJECT_METADATA_NOTES_H
#define WAVESMITH_OBJECT_METADATA_NOTES_H

#include "object/elf/reader.h"
#include "object/metadata/metadata.h"
#include "object/object.h"

static inline bool is_metadata_note(const struct elf_note *note)
{
    return note->type == NOTE_AMDGPU_METADATA && slice_is(note->owner, "AMDGPU");
}

static inline bool is_version2_metadata_note(const struct elf_note *note)
{
    return note->type == NOTE_HSA_METADATA && slice_is(note->owner, "AMD");
}

// For a note of either kind.
bool read_metadata_note(const struct elf_file *elf, const struct elf_note *note, struct metadata *root);

// Adds all sound metadata of a section of notes to the object's documents, but for that of version 2.
bool read_metadata_documents(const struct elf_file *elf, const struct elf_section *section, struct object *object);

#endif
