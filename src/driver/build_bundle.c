#include "driver/build_bundle.h"

#include "base/name_map.h"
#include "object/bundle/entry_id.h"
#include "object/bundle/writer.h"
#include "object/elf/object_reader.h"

// What goes into one entry: objects to link, or else a finished code object.
struct group {
    struct bundle_entry entry;
    const char *first_file;
    VECTOR(struct object *) objects;
};

struct bundler {
    struct memory *memory;
    struct diagnostics *diagnostics;
    struct name_map by_target;
    VECTOR(struct group *) groups;
};

// `object` is NULL for a finished code object.
static bool add_to_group(struct bundler *bundler, const struct source_file *file, const struct target *target,
                         struct identity identity, struct object *object)
{
    char id[TARGET_ID_CAPACITY];
    const struct slice key = slice_of(slice_copy(bundler->memory, slice_of(target_id(target, id))));
    struct group **slot = (struct group **)name_map_slot(bundler->memory, &bundler->by_target, key);
    if (*slot && !(object && (*slot)->objects.count)) {
        diagnostics_report(bundler->diagnostics, SEVERITY_ERROR, file->name,
                           "this and %s are both for %s, but a bundle has one code object for a target, and a loadable "
                           "one cannot be linked again",
                           (*slot)->first_file, id);
        return false;
    }
    if (!*slot) {
        *slot = *VECTOR_PUSH(bundler->memory, bundler->groups) = MEMORY_NEW(bundler->memory, struct group);
        **slot = (struct group){{entry_id_of_code(bundler->memory, target, identity), file->text}, file->name, {0}};
    }
    if (object)
        *VECTOR_PUSH(bundler->memory, (*slot)->objects) = object;
    return true;
}

static bool add_file(struct bundler *bundler, const struct source_file *file, const struct build_options *options)
{
    struct target target;
    if (!elf_has_magic(file->text)) {
        struct object *object = build_object(bundler->memory, file, options, bundler->diagnostics);
        if (object && !identity_target(object->identity, &target))
            diagnostics_report(bundler->diagnostics, SEVERITY_ERROR, file->name,
                               "names no processor; give one with -mcpu");
        else if (object)
            return add_to_group(bundler, file, &target, object->identity, object);
        return false;
    }
    struct elf_file elf;
    if (!elf_open(&elf, bundler->memory, bundler->diagnostics, file->name, file->text))
        return false;
    if (!elf_target(&elf, &target))
        return elf_error(&elf, "the ELF header names no known AMD GPU");
    struct object *object = elf.type == ET_REL ? MEMORY_NEW(bundler->memory, struct object) : NULL;
    return (!object || object_read(&elf, object)) && add_to_group(bundler, file, &target, elf.identity, object);
}

bool build_bundle(const struct source_file *files, size_t count, const struct build_options *options,
                  struct diagnostics *diagnostics, struct image *out)
{
    struct bundler bundler = {.memory = out->memory, .diagnostics = diagnostics};
    bool sound = true;
    for (size_t i = 0; i < count; i++)
        sound &= add_file(&bundler, &files[i], options);
    const size_t entry_count = 1 + bundler.groups.count;
    struct bundle_entry *entries = MEMORY_ARRAY(out->memory, struct bundle_entry, entry_count);
    entries[0].id = SLICE(HOST_ENTRY_ID);
    const struct link_options link = build_link_options(options);
    for (size_t i = 1; sound && i < entry_count; i++) {
        const struct group *group = bundler.groups.items[i - 1];
        entries[i] = group->entry;
        if (!group->objects.count)
            continue;
        struct image image = {.memory = out->memory};
        sound = link_objects(group->objects.items, group->objects.count, &link, diagnostics, &image);
        entries[i].bytes = image_flatten(&image);
    }
    return sound && bundle_ids_agree(out->memory, entries, entry_count, diagnostics) &&
           bundle_write(entries, entry_count, &(struct bundle_format){CODE_OBJECT_ALIGNMENT}, out);
}
