// The order of the sections, the segments that hold them, and their addresses and file offsets.
#include "link/state.h"

#include "base/bytes.h"

// Sections keep the order of their first input among those of one rank.
enum rank {
    RANK_NOTES,
    RANK_TABLES,
    RANK_READ_ONLY_ZEROS,
    RANK_READ_ONLY,
    RANK_FRAMES,
    RANK_CODE,
    RANK_CODE_ZEROS,
    RANK_WRITABLE_CODE,
    RANK_WRITABLE_CODE_ZEROS,
    RANK_RELRO, // Written by the loader, and read-only after that.
    RANK_RELRO_ZEROS,
    RANK_DATA,
    RANK_DATA_ZEROS,
    RANK_NOT_LOADED,
    RANK_COUNT,
};

static bool is_relro(const struct output_section *section)
{
    static const char names[][16] = {".got",   ".dynamic",    ".data.rel.ro", ".bss.rel.ro", ".ctors",
                                     ".dtors", ".init_array", ".fini_array",  ".eh_frame",   ".relro_padding"};
    for (size_t i = 0; section->flags & SHF_WRITE && i < COUNT_OF(names); i++)
        if (slice_is(section->name, names[i]))
            return !(section->flags & SHF_EXECINSTR);
    return false;
}

static enum rank rank_of(const struct output_section *section)
{
    const bool zeros = section->type == SHT_NOBITS;
    if (!(section->flags & SHF_ALLOC))
        return RANK_NOT_LOADED;
    if (section->flags & SHF_EXECINSTR)
        return (section->flags & SHF_WRITE ? RANK_WRITABLE_CODE : RANK_CODE) + zeros;
    if (section->flags & SHF_WRITE)
        return (is_relro(section) ? RANK_RELRO : RANK_DATA) + zeros;
    if (section->type == SHT_PROGBITS)
        return slice_is(section->name, ".eh_frame") ? RANK_FRAMES : RANK_READ_ONLY;
    return section->type == SHT_NOTE ? RANK_NOTES : zeros ? RANK_READ_ONLY_ZEROS : RANK_TABLES;
}

static void order_sections(struct linker *linker)
{
    const size_t count = linker->sections.count;
    uint32_t next[RANK_COUNT + 1] = {0};
    struct output_section **unordered = MEMORY_ARRAY(linker->memory, struct output_section *, count);
    for (size_t i = 0; i < count; i++) {
        unordered[i] = linker->sections.items[i];
        unordered[i]->index = rank_of(unordered[i]);
        next[unordered[i]->index + 1]++;
    }
    for (size_t rank = 0; rank < RANK_COUNT; rank++)
        next[rank + 1] += next[rank];
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = next[unordered[i]->index]++;
        linker->sections.items[place] = unordered[i];
        unordered[i]->index = place + 1;
    }
}

struct segment *link_add_segment(struct linker *linker, uint32_t type, uint32_t flags, uint64_t alignment)
{
    struct segment *segment = MEMORY_NEW(linker->memory, struct segment);
    segment->header = (Elf64_Phdr){.p_type = type, .p_flags = flags, .p_align = alignment};
    segment->page = alignment ? alignment : 1;
    *VECTOR_PUSH(linker->memory, linker->segments) = segment;
    return segment;
}

void link_extend_segment(struct segment *segment, struct output_section *section)
{
    segment->first = segment->first ? segment->first : section;
    segment->last = section;
    if (segment->header.p_type != PT_GNU_RELRO && section->alignment > segment->header.p_align)
        segment->header.p_align = section->alignment;
}

uint32_t link_permissions(const struct output_section *section)
{
    return PF_R | (section->flags & SHF_WRITE ? PF_W : 0) | (section->flags & SHF_EXECINSTR ? PF_X : 0);
}

static void make_loads(struct linker *linker)
{
    struct segment *load = link_add_segment(linker, PT_LOAD, PF_R, LINK_PAGE);
    load->holds_headers = true;
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->flags & SHF_ALLOC; i++) {
        struct output_section *section = linker->sections.items[i];
        const uint32_t flags = link_permissions(section);
        const bool follows_zeros = load->last && load->last->type == SHT_NOBITS && section->type != SHT_NOBITS;
        if (flags != load->header.p_flags || follows_zeros || load->last == linker->relro_padding->output)
            load = link_add_segment(linker, PT_LOAD, flags, LINK_PAGE);
        link_extend_segment(load, section);
        section->load = load;
    }
}

static void make_segments(struct linker *linker)
{
    link_add_segment(linker, PT_PHDR, PF_R, 8);
    make_loads(linker);
    link_extend_segment(link_add_segment(linker, PT_DYNAMIC, PF_R | PF_W, 1), linker->dynamic->output);
    struct segment *relro = link_add_segment(linker, PT_GNU_RELRO, PF_R, 1);
    link_add_segment(linker, PT_GNU_STACK, PF_R | PF_W, 0);
    struct segment *notes = NULL;
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->flags & SHF_ALLOC; i++) {
        struct output_section *section = linker->sections.items[i];
        if (is_relro(section))
            link_extend_segment(relro, section);
        if (section->type != SHT_NOTE)
            notes = NULL;
        else if (!notes || notes->last->alignment != section->alignment)
            notes = link_add_segment(linker, PT_NOTE, PF_R, 1);
        if (notes)
            link_extend_segment(notes, section);
    }
}

static uint64_t headers_size(const struct linker *linker)
{
    return sizeof(Elf64_Ehdr) + linker->segments.count * sizeof(Elf64_Phdr);
}

static void assign_addresses(struct linker *linker)
{
    uint64_t end = headers_size(linker);
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->load; i++) {
        struct output_section *section = linker->sections.items[i];
        // A segment starts on a page of its own, at the same place in the page, so that the file needs no padding.
        if (section->stated_place)
            end = link_stated_address(section, end);
        else if (section == section->load->first && !section->load->holds_headers)
            end = align_up(end, section->load->page) + end % section->load->page;
        section->address = align_up(end, section->alignment);
        end = section->address + section->size;
    }
    // The padding fills its page, but the next segment's place in its own page ignores it.
    struct output_section *padding = linker->relro_padding ? linker->relro_padding->output : NULL;
    if (padding)
        padding->size = align_up(padding->address, LINK_PAGE) - padding->address;
}

// The room for their headers stays, since the addresses are settled.
static void drop_empty_loads(struct linker *linker)
{
    size_t kept = 0;
    for (size_t i = 0; i < linker->segments.count; i++) {
        struct segment *segment = linker->segments.items[i];
        if (segment->header.p_type != PT_LOAD || segment->holds_headers ||
            (segment->first && segment->first->address < segment->last->address + segment->last->size))
            linker->segments.items[kept++] = segment;
        else if (segment->first)
            for (size_t index = segment->first->index; index <= segment->last->index; index++)
                linker->sections.items[index - 1]->load = NULL;
    }
    linker->segments.count = kept;
}

static void assign_offsets(struct linker *linker)
{
    uint64_t end = headers_size(linker);
    for (size_t i = 0; i < linker->sections.count; i++) {
        struct output_section *section = linker->sections.items[i];
        const struct segment *load = section->load;
        if (section->stated_place && section->stated_place->offset > end)
            end = section->stated_place->offset;
        if (load && load->holds_headers && section->type != SHT_NOBITS)
            section->offset = section->address;
        else if (load && section == load->first)
            section->offset = end + ((section->address - end) & (load->header.p_align - 1));
        else if (section->type == SHT_NOBITS)
            section->offset = end;
        else if (load)
            section->offset = load->first->offset + (section->address - load->first->address);
        else
            section->offset = align_up(end, section->alignment);
        end = section->offset + (section->type == SHT_NOBITS ? 0 : section->size);
    }
}

static void measure_segment(struct segment *segment, uint64_t table_size)
{
    Elf64_Phdr *header = &segment->header;
    if (header->p_type == PT_PHDR) {
        header->p_offset = header->p_vaddr = sizeof(Elf64_Ehdr);
        header->p_filesz = header->p_memsz = table_size;
    } else if (segment->holds_headers && !segment->first) {
        header->p_filesz = header->p_memsz = sizeof(Elf64_Ehdr) + table_size;
    } else if (segment->first) {
        const struct output_section *last = segment->last;
        header->p_offset = segment->holds_headers ? 0 : segment->first->offset;
        header->p_vaddr = segment->holds_headers ? 0 : segment->first->address;
        header->p_filesz = last->offset + (last->type == SHT_NOBITS ? 0 : last->size) - header->p_offset;
        header->p_memsz = last->address + last->size - header->p_vaddr;
        if (segment->fills_page)
            header->p_memsz = align_up(header->p_vaddr + header->p_memsz, LINK_PAGE) - header->p_vaddr;
    }
    header->p_paddr = header->p_vaddr;
}

void link_lay_out(struct linker *linker)
{
    if (link_layout_allows(linker, SLICE(".relro_padding")))
        linker->relro_padding =
            link_add_table(linker, SLICE(".relro_padding"), SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1, 0);
    if (linker->layout->segments.count) {
        link_arrange_as_stated(linker);
    } else {
        order_sections(linker);
        make_segments(linker);
    }
    assign_addresses(linker);
    const uint64_t table_size = linker->segments.count * sizeof(Elf64_Phdr);
    drop_empty_loads(linker);
    assign_offsets(linker);
    for (size_t i = 0; i < linker->segments.count; i++)
        measure_segment(linker->segments.items[i], table_size);
}
