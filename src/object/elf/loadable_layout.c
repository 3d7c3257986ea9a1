#include "object/elf/loadable_layout.h"

#include "base/bytes.h"

// Linkers make about ten. The bound keeps the search for their sections in proportion to the file.
enum { MOST_SEGMENTS = 256, MOST_DYNAMIC_ENTRIES = 256 };

static bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static bool holds(const Elf64_Phdr *segment, const struct elf_section *section)
{
    const uint64_t offset = section->address - segment->p_vaddr;
    if (!(section->flags & SHF_ALLOC) || offset > segment->p_memsz || section->size > segment->p_memsz - offset)
        return false;
    return section->size ||
           (segment->p_type == PT_LOAD && !(section->flags & SHF_EXECINSTR) == !(segment->p_flags & PF_X));
}

static void read_segment(const struct elf_file *elf, const Elf64_Phdr *header, struct layout_segment *out)
{
    const bool is_sane = is_power_of_two(header->p_align) && header->p_align < LAYOUT_ADDRESS_LIMIT;
    *out = (struct layout_segment){.type = header->p_type,
                                   .flags = header->p_flags & (PF_R | PF_W | PF_X),
                                   .alignment = is_sane ? header->p_align : header->p_type == PT_LOAD,
                                   .has_headers = header->p_type == PT_LOAD && !header->p_offset};
    for (size_t i = 1; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        if (!holds(header, section))
            continue;
        *VECTOR_PUSH(elf->memory, out->sections) = section->name;
        out->fills_page = section->address + section->size < header->p_vaddr + header->p_memsz;
    }
}

static bool is_in_a_load(const struct elf_file *elf, const struct elf_section *section)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].p_type == PT_LOAD && holds(&elf->segments[i], section))
            return true;
    return false;
}

// A linker drops the PT_LOAD of an empty section only after it has given out the addresses.
static void add_dropped_loads(const struct elf_file *elf, size_t *next_section, uint64_t before,
                              struct stated_layout *out)
{
    for (; *next_section < elf->section_count; ++*next_section) {
        const struct elf_section *section = &elf->sections[*next_section];
        if (section->flags & SHF_ALLOC && section->address >= before)
            return;
        if (!(section->flags & SHF_ALLOC) || section->size || is_in_a_load(elf, section))
            continue;
        struct layout_segment *load = VECTOR_PUSH(elf->memory, out->segments);
        *load = (struct layout_segment){.type = PT_LOAD, .flags = PF_R, .alignment = 4096};
        *VECTOR_PUSH(elf->memory, load->sections) = section->name;
    }
}

static void read_segments(const struct elf_file *elf, struct stated_layout *out)
{
    size_t next_section = 1;
    for (size_t i = 0; i < elf->segment_count && elf->segment_count <= MOST_SEGMENTS; i++) {
        if (elf->segments[i].p_type == PT_LOAD)
            add_dropped_loads(elf, &next_section, elf->segments[i].p_vaddr, out);
        read_segment(elf, &elf->segments[i], VECTOR_PUSH(elf->memory, out->segments));
    }
    for (const struct elf_section *section = elf->sections; section < elf->sections + elf->section_count; section++)
        if (section->flags & SHF_ALLOC && (section->address | section->offset) < LAYOUT_ADDRESS_LIMIT)
            *VECTOR_PUSH(elf->memory, out->places) =
                (struct layout_place){section->name, section->address, section->offset};
}

static void read_dynamic_entries(const struct elf_file *elf, struct stated_layout *out)
{
    const struct elf_section *dynamic = elf_section_of_type(elf, SHT_DYNAMIC);
    if (!dynamic || dynamic->link >= elf->section_count)
        return;
    const struct slice strings = elf->sections[dynamic->link].contents;
    for (size_t at = 0; at + sizeof(Elf64_Dyn) <= dynamic->contents.size; at += sizeof(Elf64_Dyn)) {
        struct layout_entry entry = {.tag = (int64_t)load64(dynamic->contents.data + at),
                                     .value = load64(dynamic->contents.data + at + 8)};
        if (entry.tag == DT_NULL || out->dynamic.count == MOST_DYNAMIC_ENTRIES)
            return;
        if (dynamic_tag_takes_text(entry.tag)) {
            if (entry.value < strings.size)
                entry.text = (struct slice){strings.data + entry.value,
                                            strnlen(strings.data + entry.value, strings.size - entry.value)};
            entry.value = 0;
        }
        *VECTOR_PUSH(elf->memory, out->dynamic) = entry;
    }
}

static void read_hash_tables(const struct elf_file *elf, struct stated_layout *out)
{
    const struct elf_section *gnu = elf_section_of_type(elf, SHT_GNU_HASH);
    const struct elf_section *plain = elf_section_of_type(elf, SHT_HASH);
    if (gnu && gnu->contents.size >= 16) {
        const uint32_t buckets = load32(gnu->contents.data);
        const uint32_t words = load32(gnu->contents.data + 8);
        const uint32_t shift = load32(gnu->contents.data + 12);
        if ((buckets | words) < LAYOUT_TABLE_LIMIT && buckets + words < gnu->size && is_power_of_two(words) &&
            shift < 32) {
            out->gnu_hash_buckets = buckets;
            out->gnu_hash_words = words;
            out->gnu_hash_shift = shift;
        }
    }
    const uint32_t buckets = plain && plain->contents.size >= 4 ? load32(plain->contents.data) : 0;
    if (buckets && buckets < LAYOUT_TABLE_LIMIT && buckets < plain->size)
        out->hash_buckets = buckets;
}

void loadable_layout(const struct elf_file *elf, const struct object *object, struct stated_layout *out)
{
    *out = (struct stated_layout){0};
    read_segments(elf, out);
    read_dynamic_entries(elf, out);
    read_hash_tables(elf, out);
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct object_section *section = object->sections.items[i];
        for (size_t j = 0; j < section->relocations.count; j++)
            out->stores_addends |= section->relocations.items[j].type == RELOCATION_ABS64 &&
                                   load64(section->data + section->relocations.items[j].offset);
    }
}
