// A partial link: several relocatable objects become one. Symbols are resolved as in a full link, sections of one name
// and kind are joined, and relocations stay, moved along with their sections.
#include "link/state.h"

#include "base/bytes.h"
#include "object/elf/writer.h"

struct joined_section {
    struct object_section *section;
    struct object_symbol *symbol; // Its STT_SECTION symbol, once something needs it.
};

struct placement {
    struct joined_section *joined; // NULL for a section that is left out.
    uint64_t offset;
};

struct partial_link {
    struct linker *linker;
    struct object object;
    struct name_map sections_by_kind, globals_by_name;
    struct placement **placements; // By input, and by the section's ordinal.
    uint64_t size;
};

// Groups and what hangs on another section must stay apart, since a later link may drop them one by one.
static struct joined_section **slot_for(struct partial_link *link, const struct object_section *from)
{
    struct memory *memory = link->object.memory;
    if (from->group || from->flags & SHF_LINK_ORDER)
        return MEMORY_NEW(memory, struct joined_section *);
    const uint64_t kind[] = {from->type, from->flags, from->entry_size, from->flags & SHF_MERGE ? from->alignment : 0};
    char *key = memory_alloc(memory, sizeof kind + from->name.size, 1);
    memcpy(key, kind, sizeof kind);
    if (from->name.size)
        memcpy(key + sizeof kind, from->name.data, from->name.size);
    return (struct joined_section **)name_map_slot(memory, &link->sections_by_kind,
                                                   (struct slice){key, sizeof kind + from->name.size});
}

static bool place_section(struct partial_link *link, const struct object_section *from, struct placement *out)
{
    struct joined_section **slot = slot_for(link, from);
    if (!*slot) {
        *slot = MEMORY_NEW(link->object.memory, struct joined_section);
        (*slot)->section = object_add_section(&link->object, from->name, from->type, from->flags);
        (*slot)->section->entry_size = from->entry_size;
        (*slot)->section->comdat = from->comdat;
    }
    struct object_section *section = (*slot)->section;
    const uint64_t limit = link_size_limit(link->linker);
    if (from->size > LINK_LARGEST_SECTION || from->alignment > limit || section->size > LINK_LARGEST_SECTION)
        return false;
    *out = (struct placement){*slot, align_up(section->size, from->alignment)};
    link->size += from->type == SHT_NOBITS ? 0 : out->offset + from->size - section->size + from->alignment;
    section->size = out->offset + from->size;
    section->alignment = from->alignment > section->alignment ? from->alignment : section->alignment;
    return link->size <= limit;
}

// The list of symbols whose addresses matter is left out: without it, all of them count.
static bool place_sections(struct partial_link *link, size_t index)
{
    const struct link_input *input = &link->linker->inputs[index];
    link->placements[index] = MEMORY_ARRAY(link->object.memory, struct placement, input->object->sections.count);
    for (size_t i = 0; i < input->object->sections.count; i++) {
        const struct object_section *from = input->object->sections.items[i];
        if (link_is_dropped(input, from) || from->type == SECTION_TYPE_ADDRSIG)
            continue;
        if (from->flags & SHF_COMPRESSED) {
            link_report(link->linker, SEVERITY_ERROR, input, NULL,
                        "the section %.*s is compressed; make the object without -gz", SLICE_ARGS(from->name));
            return false;
        }
        if (!place_section(link, from, &link->placements[index][i])) {
            link_report_size(link->linker, from->name);
            return false;
        }
    }
    return true;
}

// NULL for a symbol of a section that is left out. `index` is that of the input that has the symbol.
static struct object_symbol *copy_symbol(struct partial_link *link, size_t index, const struct object_symbol *from)
{
    const struct placement *placement = from->section ? &link->placements[index][from->section->ordinal] : NULL;
    if (placement && !placement->joined)
        return NULL;
    const bool is_section = placement && from->type == STT_SECTION;
    if (is_section && placement->joined->symbol)
        return placement->joined->symbol;
    struct object_symbol *symbol = object_add_symbol(&link->object, from->name);
    const uint32_t ordinal = symbol->ordinal;
    *symbol = *from;
    symbol->ordinal = ordinal;
    symbol->section = placement ? placement->joined->section : NULL;
    symbol->value = is_section ? 0 : from->value + (placement ? placement->offset : 0);
    if (is_section)
        placement->joined->symbol = symbol;
    return symbol;
}

static void copy_global(struct partial_link *link, const struct link_symbol *resolved)
{
    const struct object_symbol *from = resolved->chosen;
    struct object_symbol *symbol = copy_symbol(link, (size_t)(resolved->input - link->linker->inputs), from);
    if (!symbol)
        symbol = object_add_symbol(&link->object, from->name);
    symbol->binding = resolved->binding;
    symbol->visibility = resolved->visibility;
    if (from->place == SYMBOL_COMMON)
        symbol->value = resolved->value;
    *name_map_slot(link->object.memory, &link->globals_by_name, from->name) = symbol;
}

// A frame's entry has the address of its function and then its size, in 32 bits each.
static void empty_frame(const struct object_section *section, uint64_t address_offset)
{
    if (address_offset + 2 * sizeof(uint32_t) <= section->size)
        store32((char *)section->data + address_offset + sizeof(uint32_t), 0);
}

// Frames and debug information may describe code that is left out. Their relocations then go.
static void copy_relocations(struct partial_link *link, size_t index, const struct object_section *from,
                             struct object_symbol *const *symbols)
{
    const struct placement *placements = link->placements[index];
    const struct placement *own = &placements[from->ordinal];
    for (size_t i = 0; i < from->relocations.count; i++) {
        struct object_relocation relocation = from->relocations.items[i];
        const struct object_symbol *target = relocation.symbol;
        relocation.offset += own->offset;
        relocation.symbol = target ? symbols[target->ordinal] : NULL;
        if (relocation.symbol && target->type == STT_SECTION && target->section)
            relocation.addend = (int64_t)((uint64_t)relocation.addend + placements[target->section->ordinal].offset);
        if (!target || relocation.symbol)
            *VECTOR_PUSH(link->object.memory, own->joined->section->relocations) = relocation;
        else if (slice_is(from->name, ".eh_frame"))
            empty_frame(own->joined->section, relocation.offset);
        else if (from->flags & SHF_ALLOC)
            link_report(link->linker, SEVERITY_ERROR, &link->linker->inputs[index], relocation.where,
                        "%.*s refers to a label in %.*s, which is left out because an earlier input has the same "
                        "section group",
                        SLICE_ARGS(from->name), SLICE_ARGS(target->section->name));
    }
}

static void copy_input(struct partial_link *link, size_t index)
{
    struct memory *memory = link->object.memory;
    const struct object *object = link->linker->inputs[index].object;
    struct object_symbol **symbols = MEMORY_ARRAY(memory, struct object_symbol *, object->symbols.count);
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *from = object->symbols.items[i];
        symbols[i] = from->binding == STB_LOCAL ? copy_symbol(link, index, from)
                                                : name_map_get(&link->globals_by_name, from->name);
    }
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct object_section *from = object->sections.items[i];
        const struct placement *placement = &link->placements[index][i];
        if (!placement->joined)
            continue;
        struct object_section *section = placement->joined->section;
        if (section->type != SHT_NOBITS && !section->data)
            section->data = memory_alloc(memory, section->size, 1);
        if (section->type != SHT_NOBITS && from->data && from->size)
            memcpy((char *)section->data + placement->offset, from->data, from->size);
        const struct joined_section *linked =
            from->linked ? link->placements[index][from->linked->ordinal].joined : NULL;
        section->linked = linked ? linked->section : NULL;
        section->group = from->group ? symbols[from->group->ordinal] : NULL;
        copy_relocations(link, index, from, symbols);
    }
}

void link_write_partial(struct linker *linker, struct image *out)
{
    struct partial_link link = {.linker = linker,
                                .object = {.memory = linker->memory, .identity = linker->identity},
                                .placements = MEMORY_ARRAY(linker->memory, struct placement *, linker->input_count)};
    for (size_t i = 0; i < linker->input_count; i++)
        if (!place_sections(&link, i))
            return;
    for (size_t i = 0; i < linker->globals.count; i++)
        copy_global(&link, linker->globals.items[i]);
    for (size_t i = 0; i < linker->input_count; i++)
        copy_input(&link, i);
    if (!linker->error_count)
        object_write(&link.object, out);
}
