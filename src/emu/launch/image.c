// Loads a code object's segments into one region, and applies its dynamic relocations.
#include "emu/launch/launch.h"
#include "object/elf/relocation.h"

enum { LARGEST_IMAGE = 1 << 30 };

struct extent {
    uint64_t start, end;
};

// Of the loaded segments that have all of some flags. It is empty if there is none.
static struct extent extent_of(const struct elf_file *elf, uint32_t flags)
{
    struct extent extent = {UINT64_MAX, 0};
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        uint64_t end;
        if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags)
            continue;
        if (__builtin_add_overflow(segment->p_vaddr, segment->p_memsz, &end) || segment->p_filesz > segment->p_memsz)
            end = UINT64_MAX;
        extent.start = segment->p_vaddr < extent.start ? segment->p_vaddr : extent.start;
        extent.end = end > extent.end ? end : extent.end;
    }
    return extent.end ? extent : (struct extent){0};
}

static bool find_symbol_value(const struct launch *launch, const struct elf_symbols *symbols, size_t index,
                              uint64_t *out)
{
    *out = 0;
    if (!index || index >= symbols->count)
        return true;
    const struct elf_symbol *symbol = &symbols->items[index];
    if (!symbol->section && symbol->special_index != SHN_ABS && symbol->binding != STB_WEAK)
        return refuse_launch(launch, BAD_LAUNCH, "the symbol '%.*s' is not defined", SLICE_ARGS(symbol->name));
    *out = symbol->value + (symbol->section ? launch->image_address : 0);
    return true;
}

static bool relocate(const struct launch *launch, const struct elf_section *section, const struct region *image)
{
    const struct elf_file *elf = launch->elf;
    struct elf_relocations relocations;
    struct elf_symbols symbols;
    if (!elf_read_relocations(elf, section, &relocations) ||
        !elf_read_symbols(elf, section->link ? &elf->sections[section->link] : NULL, &symbols))
        return false;
    for (size_t i = 0; i < relocations.count; i++) {
        const struct elf_relocation *relocation = &relocations.items[i];
        const struct relocation_kind *kind = relocation_kind(relocation->type);
        if (kind && kind->formula == FORMULA_NONE)
            continue;
        if (!kind || (kind->formula != FORMULA_ABSOLUTE && kind->formula != FORMULA_DYNAMIC) ||
            relocation->offset > image->size || kind->size > image->size - relocation->offset)
            return refuse_launch(launch, BAD_LAUNCH, "dynamic relocation %zu cannot be applied", i);
        uint64_t value = launch->image_address;
        if (kind->formula == FORMULA_ABSOLUTE && !find_symbol_value(launch, &symbols, relocation->symbol, &value))
            return false;
        char *place = image->data + relocation->offset;
        const enum relocation_type type = (enum relocation_type)relocation->type;
        value += (uint64_t)(section->type == SHT_REL ? relocation_load_addend(type, place) : relocation->addend);
        if (!relocation_store(type, value, place))
            return refuse_launch(launch, BAD_LAUNCH, "an address does not fit dynamic relocation %zu", i);
    }
    return true;
}

bool load_image(struct launch *launch)
{
    const struct elf_file *elf = launch->elf;
    const struct extent all = extent_of(elf, 0);
    const struct extent code = extent_of(elf, PF_X);
    const struct extent data = extent_of(elf, PF_W);
    if (all.end > LARGEST_IMAGE || !code.end)
        return refuse_launch(launch, BAD_LAUNCH, "the code object loads no code, or more than 1 GiB");
    const struct region image = {"the code object", memory_alloc(launch->memory, align_up(all.end, 16), 1), all.end,
                                 data.start, data.end};
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_filesz)
            memcpy(image.data + segment->p_vaddr, elf->bytes.data + segment->p_offset, segment->p_filesz);
    }
    launch->image_address = add_region(launch->memory, &launch->dispatch.space, image);
    launch->dispatch.code_start = launch->image_address + code.start;
    launch->dispatch.code_end = launch->image_address + code.end;
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        if ((section->type == SHT_RELA || section->type == SHT_REL) && section->flags & SHF_ALLOC &&
            !relocate(launch, section, &image))
            return false;
    }
    return true;
}
