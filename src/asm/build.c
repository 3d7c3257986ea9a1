#include "asm/build.h"

#include "object/elf_writer.h"
#include "object/object_reader.h"

// Room for the headers and tables of an output whose sections reach their limit.
enum { HEADROOM_FACTOR = 2 };

static struct object *load(struct memory *memory, const struct source_file *file, const struct build_options *options,
                           struct diagnostics *diagnostics)
{
    if (!elf_has_magic(file->text) || options->kind == OUTPUT_RELOCATABLE)
        return assemble(memory, file, &options->assemble, diagnostics);
    struct elf_file elf;
    struct object *object = MEMORY_NEW(memory, struct object);
    return elf_open(&elf, memory, diagnostics, file->name, file->text) && object_read(&elf, object) ? object : NULL;
}

bool build_output(const struct source_file *files, size_t count, const struct build_options *options,
                  struct diagnostics *diagnostics, struct image *out)
{
    struct object **objects = MEMORY_ARRAY(out->memory, struct object *, count);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        objects[i] = load(out->memory, &files[i], options, diagnostics);
        sound &= objects[i] != NULL;
    }
    if (!sound)
        return false;
    if (options->kind == OUTPUT_RELOCATABLE) {
        object_write(objects[0], out);
        return true;
    }
    struct link_options link = options->link;
    if (!link.size_limit)
        link.size_limit = HEADROOM_FACTOR * options->assemble.limits.section_size;
    return (options->kind == OUTPUT_RAW ? link_raw : link_objects)(objects, count, &link, diagnostics, out);
}
