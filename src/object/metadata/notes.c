#include "object/metadata/notes.h"

static bool refuse_damage(const struct elf_file *elf, const char *format)
{
    return elf_error(elf, "the metadata in the section .note is damaged: it is not valid %s", format);
}

bool read_metadata_note(const struct elf_file *elf, const struct elf_note *note, struct metadata *root)
{
    if (is_version2_metadata_note(note))
        return metadata_from_yaml(elf->memory, note->description, NULL, root) || refuse_damage(elf, "YAML");
    return metadata_from_msgpack(elf->memory, note->description, root) || refuse_damage(elf, "MessagePack");
}

bool read_metadata_documents(const struct elf_file *elf, const struct elf_section *section, struct object *object)
{
    struct elf_notes notes = {0};
    if (!elf_read_notes(elf, section, &notes))
        return false;
    bool is_sound = true;
    for (size_t i = 0; i < notes.count; i++) {
        if (!is_metadata_note(&notes.items[i]))
            continue;
        struct metadata *root = MEMORY_NEW(elf->memory, struct metadata);
        if (metadata_from_msgpack(elf->memory, notes.items[i].description, root))
            *VECTOR_PUSH(elf->memory, object->documents) = (struct metadata_document){root, NULL};
        else
            is_sound = false;
    }
    return is_sound || refuse_damage(elf, "MessagePack");
}
