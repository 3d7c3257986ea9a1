#include "object/elf/object_reader.h"

#include "base/bytes.h"
#include "object/elf/relocation.h"

#include <inttypes.h>

struct reader {
    const struct elf_file *elf;
    struct object *object;
    const struct elf_section *symbol_table;
    struct object_section **sections; // By their index in the file; NULL for a table.
};

static bool is_table(const struct elf_section *section)
{
    switch (section->type) {
    case SHT_NULL:
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_RELA:
    case SHT_REL:
    case SHT_GROUP:
        return true;
    case SHT_STRTAB: // Strings that are only for a linker, such as those of .amdgpu_info, are contents.
        return !(section->flags & SHF_EXCLUDE);
    default:
        return false;
    }
}

static void read_sections(struct reader *reader)
{
    const struct elf_file *elf = reader->elf;
    for (size_t i = 1; i < elf->section_count; i++) {
        const struct elf_section *from = &elf->sections[i];
        if (is_table(from))
            continue;
        struct object_section *section = object_add_section(reader->object, from->name, from->type, from->flags);
        section->alignment = from->alignment ? from->alignment : 1;
        section->entry_size = from->entry_size;
        section->size = from->type == SECTION_TYPE_ADDRSIG ? 0 : from->size;
        section->data = from->contents.data;
        reader->sections[i] = section;
    }
    for (size_t i = 1; i < elf->section_count; i++)
        if (reader->sections[i] && elf->sections[i].flags & SHF_LINK_ORDER &&
            elf->sections[i].link < elf->section_count)
            reader->sections[i]->linked = reader->sections[elf->sections[i].link];
}

static bool place_symbol(const struct reader *reader, const struct elf_symbol *from, struct object_symbol *symbol)
{
    if (from->section) {
        symbol->section = reader->sections[from->section - reader->elf->sections];
        // A group's signature may be defined in the group's own table.
        symbol->place = symbol->section ? SYMBOL_IN_SECTION : SYMBOL_UNDEFINED;
        return true;
    }
    switch (from->special_index) {
    case SHN_UNDEF:
        symbol->undeclared = true;
        return true;
    case SHN_ABS:
        symbol->place = SYMBOL_ABSOLUTE;
        return true;
    case SHN_COMMON:
    case SECTION_INDEX_LDS:
        symbol->place = from->special_index == SHN_COMMON ? SYMBOL_COMMON : SYMBOL_LDS;
        return (from->value && !(from->value & (from->value - 1))) ||
               elf_error(reader->elf, "the alignment of the symbol '%.*s' is no power of two", SLICE_ARGS(from->name));
    default:
        return elf_error(reader->elf, "the symbol '%.*s' has the unknown section index %#x", SLICE_ARGS(from->name),
                         from->special_index);
    }
}

static bool read_symbols(struct reader *reader)
{
    struct elf_symbols symbols;
    if (!elf_read_symbols(reader->elf, reader->symbol_table, &symbols))
        return false;
    for (size_t i = 1; i < symbols.count; i++) {
        const struct elf_symbol *from = &symbols.items[i];
        struct object_symbol *symbol = object_add_symbol(reader->object, from->name);
        symbol->value = from->value;
        symbol->size = from->size;
        symbol->binding = from->binding;
        symbol->type = from->type;
        symbol->visibility = from->visibility;
        if (!place_symbol(reader, from, symbol))
            return false;
    }
    return true;
}

// NULL for the null symbol and for one that does not exist.
static struct object_symbol *symbol_at(const struct reader *reader, uint64_t index)
{
    return index - 1 < reader->object->symbols.count ? reader->object->symbols.items[index - 1] : NULL;
}

static bool read_relocations(struct reader *reader, const struct elf_section *table)
{
    const struct elf_file *elf = reader->elf;
    struct elf_relocations relocations;
    if (!elf_read_relocations(elf, table, &relocations))
        return false;
    struct object_section *section = reader->sections[table->info];
    if (!relocations.count)
        return true;
    if (!section || section->type == SHT_NOBITS || &elf->sections[table->link] != reader->symbol_table)
        return elf_error(elf, "the section %.*s relocates no data, or uses no symbol table", SLICE_ARGS(table->name));
    if (section->flags & SHF_COMPRESSED)
        return elf_error(elf, "the section %.*s is compressed; make the object without -gz", SLICE_ARGS(section->name));
    for (size_t i = 0; i < relocations.count; i++) {
        const struct elf_relocation *from = &relocations.items[i];
        const struct relocation_kind *kind = relocation_kind(from->type);
        if (!kind)
            return elf_error(elf, "relocation %zu of %.*s has the unknown type %" PRIu32, i, SLICE_ARGS(table->name),
                             from->type);
        if (from->offset > section->size || kind->size > section->size - from->offset)
            return elf_error(elf, "relocation %zu of %.*s lies outside %.*s", i, SLICE_ARGS(table->name),
                             SLICE_ARGS(section->name));
        const enum relocation_type type = (enum relocation_type)from->type;
        const bool implicit = table->type == SHT_REL && kind->size;
        *VECTOR_PUSH(elf->memory, section->relocations) = (struct object_relocation){
            .offset = from->offset,
            .addend = implicit ? relocation_load_addend(type, section->data + from->offset) : from->addend,
            .symbol = symbol_at(reader, from->symbol),
            .type = type};
    }
    return true;
}

static bool read_group(struct reader *reader, const struct elf_section *group)
{
    const struct elf_file *elf = reader->elf;
    const size_t index = (size_t)(group - elf->sections);
    struct object_symbol *signature = symbol_at(reader, group->info);
    if (!signature || group->contents.size < 4)
        return elf_error(elf, "the group in section %zu has no signature or no flags", index);
    for (size_t at = 4; at + 4 <= group->contents.size; at += 4) {
        const uint32_t member = load32(group->contents.data + at);
        if (member >= elf->section_count)
            return elf_error(elf, "the group in section %zu lists section %" PRIu32 ", which does not exist", index,
                             member);
        if (reader->sections[member]) {
            reader->sections[member]->group = signature;
            reader->sections[member]->comdat = load32(group->contents.data) & GRP_COMDAT;
        }
    }
    return true;
}

// The list is only a hint for a linker, so a number that names no symbol is passed over.
static void read_significant_symbols(struct reader *reader, struct slice list)
{
    uint64_t index = 0;
    unsigned shift = 0;
    for (size_t i = 0; i < list.size; i++) {
        index |= shift < 64 ? (uint64_t)(list.data[i] & 0x7f) << shift : 0;
        shift += 7;
        if (list.data[i] & 0x80)
            continue;
        if (symbol_at(reader, index))
            *VECTOR_PUSH(reader->elf->memory, reader->object->significant_symbols) = symbol_at(reader, index);
        index = shift = 0;
    }
}

bool object_view(const struct elf_file *elf, struct object *out)
{
    *out = (struct object){.memory = elf->memory, .name = elf->name, .identity = elf->identity};
    if (elf->machine != EM_AMDGPU)
        return elf_error(elf, "not an AMDGPU object: its ELF machine is %u", elf->machine);
    if (elf->type != ET_REL)
        return elf_error(elf, "not a relocatable object: it has been linked already");
    struct reader reader = {.elf = elf,
                            .object = out,
                            .symbol_table = elf_section_of_type(elf, SHT_SYMTAB),
                            .sections = MEMORY_ARRAY(elf->memory, struct object_section *, elf->section_count)};
    read_sections(&reader);
    bool sound = read_symbols(&reader);
    for (size_t i = 1; sound && i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        if (section->type == SHT_RELA || section->type == SHT_REL)
            sound = read_relocations(&reader, section);
        else if (section->type == SHT_GROUP)
            sound = read_group(&reader, section);
        else if (section->type == SECTION_TYPE_ADDRSIG)
            read_significant_symbols(&reader, section->contents);
    }
    return sound;
}

bool object_read(const struct elf_file *elf, struct object *out)
{
    if (!object_view(elf, out))
        return false;
    for (size_t i = 0; i < out->sections.count; i++) {
        struct object_section *section = out->sections.items[i];
        if (section->relocations.count && section->size)
            section->data = memcpy(memory_resize(elf->memory, NULL, section->size, 1), section->data, section->size);
    }
    return true;
}
