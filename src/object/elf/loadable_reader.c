#include "object/elf/loadable_reader.h"

#include "base/bytes.h"
#include "base/search.h"
#include "object/elf/relocation.h"
#include "object/kernels.h"

#include <inttypes.h>
#include <stdlib.h>

struct loaded_section {
    uint64_t address;
    struct object_section *section;
    struct object_symbol *symbol; // Its STT_SECTION symbol.
};

struct reader {
    const struct elf_file *elf;
    struct object *object;
    struct object_section **sections; // By their index in the file; NULL for a table.
    VECTOR(struct loaded_section) loaded;
    const struct elf_section *dynamic_table;
    struct object_symbol **exported; // By their index in that table.
};

// True for the tables that a linker makes, and no input gives. The GOT is not among them: it reads as plain data.
static bool is_linker_table(const struct elf_section *section)
{
    switch (section->type) {
    case SHT_NULL:
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_RELA:
    case SHT_REL:
    case SHT_HASH:
    case SHT_GNU_HASH:
    case SHT_DYNAMIC:
        return true;
    default:
        return slice_is(section->name, ".relro_padding");
    }
}

// An empty section sorts before the one that starts at the same address.
static int compare_addresses(const void *left, const void *right)
{
    const struct loaded_section *a = left;
    const struct loaded_section *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->section->size > b->section->size) - (a->section->size < b->section->size);
}

static void read_sections(struct reader *reader, uint64_t *addresses)
{
    const struct elf_file *elf = reader->elf;
    for (size_t i = 1; i < elf->section_count; i++) {
        const struct elf_section *from = &elf->sections[i];
        if (is_linker_table(from))
            continue;
        // What is loaded has been merged already, and has to stay where it is.
        const bool loaded = from->flags & SHF_ALLOC;
        const uint64_t spent = SHF_GROUP | SHF_LINK_ORDER | (loaded ? SHF_MERGE | SHF_STRINGS : 0);
        struct object_section *section =
            object_add_section(reader->object, from->name, from->type, from->flags & ~spent);
        section->alignment = from->alignment ? from->alignment : 1;
        section->entry_size = section->flags & SHF_MERGE ? from->entry_size : 0;
        section->size = from->size;
        section->data = from->contents.data;
        addresses[section->ordinal] = from->address;
        reader->sections[i] = section;
        if (!loaded)
            continue;
        struct object_symbol *symbol = object_add_symbol(reader->object, SLICE(""));
        symbol->type = STT_SECTION;
        symbol->place = SYMBOL_IN_SECTION;
        symbol->section = section;
        *VECTOR_PUSH(elf->memory, reader->loaded) = (struct loaded_section){from->address, section, symbol};
    }
    if (reader->loaded.count)
        qsort(reader->loaded.items, reader->loaded.count, sizeof *reader->loaded.items, compare_addresses);
}

// The section that holds the address or ends at it, or NULL.
static const struct loaded_section *section_at(const struct reader *reader, uint64_t address)
{
    const size_t after = PARTITION_POINT(reader->loaded.count, i, reader->loaded.items[i].address <= address);
    const struct loaded_section *found = after ? &reader->loaded.items[after - 1] : NULL;
    return found && address - found->address <= found->section->size ? found : NULL;
}

// NULL for a symbol that the linker itself defines in one of its tables, such as _DYNAMIC.
static struct object_symbol *add_symbol(struct reader *reader, const struct elf_symbol *from)
{
    struct object_section *section = from->section ? reader->sections[from->section - reader->elf->sections] : NULL;
    if ((from->section && !section) || from->type == STT_SECTION)
        return NULL;
    struct object_symbol *symbol = object_add_symbol(reader->object, from->name);
    symbol->section = section;
    symbol->place = section ? SYMBOL_IN_SECTION : from->special_index == SHN_UNDEF ? SYMBOL_UNDEFINED : SYMBOL_ABSOLUTE;
    symbol->value = from->value - (section ? from->section->address : 0);
    symbol->size = from->size;
    symbol->binding = from->binding;
    symbol->type = from->type;
    symbol->visibility = from->visibility;
    return symbol;
}

// The hash table has shuffled the dynamic symbols, but their names are still in the order that the linker met them.
static int compare_name_places(const void *left, const void *right)
{
    const struct elf_symbol *a = *(const struct elf_symbol *const *)left;
    const struct elf_symbol *b = *(const struct elf_symbol *const *)right;
    if (a->name.data != b->name.data)
        return (uintptr_t)a->name.data < (uintptr_t)b->name.data ? -1 : 1;
    return (a > b) - (a < b);
}

static bool read_symbols(struct reader *reader)
{
    const struct elf_file *elf = reader->elf;
    struct elf_symbols all;
    struct elf_symbols dynamic;
    if (!elf_read_symbols(elf, elf_section_of_type(elf, SHT_SYMTAB), &all) ||
        !elf_read_symbols(elf, reader->dynamic_table, &dynamic))
        return false;
    for (size_t i = 1; i < all.count; i++)
        if (all.items[i].binding == STB_LOCAL || !reader->dynamic_table)
            add_symbol(reader, &all.items[i]);

    reader->exported = MEMORY_ARRAY(elf->memory, struct object_symbol *, dynamic.count + 1);
    const struct elf_symbol **order = MEMORY_ARRAY(elf->memory, const struct elf_symbol *, dynamic.count + 1);
    for (size_t i = 0; i < dynamic.count; i++)
        order[i] = &dynamic.items[i];
    if (dynamic.count > 1)
        qsort((void *)(order + 1), dynamic.count - 1, sizeof(const struct elf_symbol *), compare_name_places);
    for (size_t i = 1; i < dynamic.count; i++)
        reader->exported[order[i] - dynamic.items] = add_symbol(reader, order[i]);
    return true;
}

static bool read_relocation(struct reader *reader, const struct elf_section *table, size_t index,
                            const struct elf_relocation *from)
{
    const struct elf_file *elf = reader->elf;
    const struct relocation_kind *kind = relocation_kind(from->type);
    if (!kind)
        return elf_error(elf, "relocation %zu of %.*s has the unknown type %" PRIu32, index, SLICE_ARGS(table->name),
                         from->type);
    if (!kind->size)
        return true;
    const struct loaded_section *home = section_at(reader, from->offset);
    if (!home || home->section->type == SHT_NOBITS || kind->size > home->section->size - (from->offset - home->address))
        return elf_error(elf, "relocation %zu of %.*s is at 0x%" PRIx64 ", outside the loaded data", index,
                         SLICE_ARGS(table->name), from->offset);
    struct object_relocation relocation = {.offset = from->offset - home->address,
                                           .addend = from->addend,
                                           .symbol = reader->exported[from->symbol],
                                           .type = (enum relocation_type)from->type};
    if (table->type == SHT_REL)
        relocation.addend = relocation_load_addend(relocation.type, home->section->data + relocation.offset);
    if (relocation.type == RELOCATION_RELATIVE64) {
        const struct loaded_section *base = section_at(reader, (uint64_t)relocation.addend);
        base = base ? base : home;
        relocation.type = RELOCATION_ABS64;
        relocation.symbol = base->symbol;
        relocation.addend = (int64_t)((uint64_t)relocation.addend - base->address);
    }
    *VECTOR_PUSH(elf->memory, home->section->relocations) = relocation;
    return true;
}

static bool read_relocations(struct reader *reader, const struct elf_section *table)
{
    const struct elf_file *elf = reader->elf;
    struct elf_relocations relocations;
    if (!elf_read_relocations(elf, table, &relocations))
        return false;
    if (relocations.count && &elf->sections[table->link] != reader->dynamic_table)
        return elf_error(elf, "the section %.*s does not use the dynamic symbol table", SLICE_ARGS(table->name));
    for (size_t i = 0; i < relocations.count; i++)
        if (!read_relocation(reader, table, i, &relocations.items[i]))
            return false;
    return true;
}

// The field at `offset` holds the distance to an address from `bias` bytes before the field.
static void restore_relocation(struct reader *reader, struct object_section *section, uint64_t address, uint64_t offset,
                               enum relocation_type type, uint64_t bias)
{
    const uint64_t target = address + offset - bias + (uint64_t)relocation_load_addend(type, section->data + offset);
    const struct loaded_section *base = section_at(reader, target);
    if (base && base->section != section && section->flags & SHF_ALLOC)
        *VECTOR_PUSH(reader->elf->memory, section->relocations) = (struct object_relocation){
            .offset = offset, .addend = (int64_t)(target - base->address + bias), .symbol = base->symbol, .type = type};
}

// A record is its length, 0 for a CIE or else the way to one, and then the distance to its function. The last is the
// linker's own, of length 0.
static void restore_frames(struct reader *reader, struct object_section *frames, uint64_t address)
{
    for (uint64_t at = 0; at + 4 <= frames->size; at += 4 + (uint64_t)load32(frames->data + at)) {
        if (at + 4 == frames->size && !load32(frames->data + at))
            frames->size = at;
        else if (at + 16 <= frames->size && load32(frames->data + at) >= 12 && load32(frames->data + at + 4))
            restore_relocation(reader, frames, address, at + 8, RELOCATION_REL32, 0);
    }
}

static void restore_entries(struct reader *reader, const uint64_t *addresses)
{
    const struct object *object = reader->object;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *symbol = object->symbols.items[i];
        if (is_descriptor_symbol(symbol))
            restore_relocation(reader, symbol->section, addresses[symbol->section->ordinal],
                               symbol->value + DESCRIPTOR_ENTRY_OFFSET, RELOCATION_REL64, DESCRIPTOR_ENTRY_OFFSET);
    }
}

bool loadable_read(const struct elf_file *elf, struct object *out, uint64_t **addresses)
{
    *out = (struct object){.memory = elf->memory, .name = elf->name, .identity = elf->identity};
    *addresses = MEMORY_ARRAY(elf->memory, uint64_t, elf->section_count);
    struct reader reader = {.elf = elf,
                            .object = out,
                            .sections = MEMORY_ARRAY(elf->memory, struct object_section *, elf->section_count),
                            .dynamic_table = elf_section_of_type(elf, SHT_DYNSYM)};
    read_sections(&reader, *addresses);
    for (size_t i = 0; i < out->sections.count; i++)
        if (slice_is(out->sections.items[i]->name, ".eh_frame") && out->sections.items[i]->data)
            restore_frames(&reader, out->sections.items[i], (*addresses)[i]);
    bool sound = read_symbols(&reader);
    restore_entries(&reader, *addresses);
    for (size_t i = 1; sound && i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        if ((section->type == SHT_RELA || section->type == SHT_REL) && section->flags & SHF_ALLOC)
            sound = read_relocations(&reader, section);
    }
    return sound;
}
