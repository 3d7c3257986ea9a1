#include "object/metadata_notes.h"

bool read_metadata_note(const struct elf_file *elf, const struct elf_note *note, struct metadata *root)
{
    const bool is_yaml = is_version2_metadata_note(note);
    return (is_yaml ? metadata_from_yaml(elf->memory, note->description, NULL, root)
                    : metadata_from_msgpack(elf->memory, note->description, root)) ||
           elf_error(elf, "the metadata in the section .note is damaged: it is not valid %s",
                     is_yaml ? "YAML" : "MessagePack");
}

bool read_metadata_documents(const struct elf_file *elf, const struct elf_section *section, struct object *object)
{
    struct elf_notes notes = {0};
    if (!elf_read_notes(elf, section, &notes))
        return false;
    for (size_t i = 0; i < notes.count; i++) {
        if (!is_metadata_note(&notes.items[i]))
            continue;
        struct metadata *root = MEMORY_NEW(elf->memory, struct metadata);
        if (!read_metadata_note(elf, &notes.items[i], root))
            return false;
        *VECTOR_PUSH(elf->memory, object->documents) = root;
    }
    return true;
}
