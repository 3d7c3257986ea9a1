// The order of the sections, the segments that hold them, and their addresses and file offsets.
#include "link/state.h"

#include "base/bytes.h"

enum { PAGE = 4096 };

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

static struct segment *add_segment(struct linker *linker, uint32_t type, uint32_t flags, uint64_t alignment)
{
    struct segment *segment = MEMORY_NEW(linker->memory, struct segment);
    segment->header = (Elf64_Phdr){.p_type = type, .p_flags = flags, .p_align = alignment};
    *VECTOR_PUSH(linker->memory, linker->segments) = segment;
    return segment;
}

static void extend_segment(struct segment *segment, struct output_section *section)
{
    segment->first = segment->first ? segment->first : section;
    segment->last = section;
    if (segment->header.p_type != PT_GNU_RELRO && section->alignment > segment->header.p_align)
        segment->header.p_align = section->alignment;
}

static void make_loads(struct linker *linker)
{
    struct segment *load = add_segment(linker, PT_LOAD, PF_R, PAGE);
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->flags & SHF_ALLOC; i++) {
        struct output_section *section = linker->sections.items[i];
        const uint32_t flags =
            PF_R | (section->flags & SHF_WRITE ? PF_W : 0) | (section->flags & SHF_EXECINSTR ? PF_X : 0);
        const bool follows_zeros = load->last && load->last->type == SHT_NOBITS && section->type != SHT_NOBITS;
        if (flags != load->header.p_flags || follows_zeros || load->last == linker->relro_padding->output)
            load = add_segment(linker, PT_LOAD, flags, PAGE);
        extend_segment(load, section);
        section->load = load;
    }
}

static void make_segments(struct linker *linker)
{
    add_segment(linker, PT_PHDR, PF_R, 8);
    make_loads(linker);
    extend_segment(add_segment(linker, PT_DYNAMIC, PF_R | PF_W, 1), linker->dynamic->output);
    struct segment *relro = add_segment(linker, PT_GNU_RELRO, PF_R, 1);
    add_segment(linker, PT_GNU_STACK, PF_R | PF_W, 0);
    struct segment *notes = NULL;
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->flags & SHF_ALLOC; i++) {
        struct output_section *section = linker->sections.items[i];
        if (is_relro(section))
            extend_segment(relro, section);
        if (section->type != SHT_NOTE)
            notes = NULL;
        else if (!notes || notes->last->alignment != section->alignment)
            notes = add_segment(linker, PT_NOTE, PF_R, 1);
        if (notes)
            extend_segment(notes, section);
    }
}

static uint64_t headers_size(const struct linker *linker)
{
    return sizeof(Elf64_Ehdr) + linker->segments.count * sizeof(Elf64_Phdr);
}

// The first PT_LOAD follows PT_PHDR, and starts with the file's headers.
static bool holds_headers(const struct linker *linker, const struct segment *load)
{
    return load == linker->segments.items[1];
}

static void assign_addresses(struct linker *linker)
{
    uint64_t end = headers_size(linker);
    for (size_t i = 0; i < linker->sections.count && linker->sections.items[i]->load; i++) {
        struct output_section *section = linker->sections.items[i];
        // A segment starts on a page of its own, at the same place in the page, so that the file needs no padding.
        if (section == section->load->first && !holds_headers(linker, section->load))
            end = align_up(end, PAGE) + end % PAGE;
        section->address = align_up(end, section->alignment);
        end = section->address + section->size;
    }
    // The padding fills its page, but the next segment's place in its own page ignores it.
    struct output_section *padding = linker->relro_padding->output;
    padding->size = align_up(padding->address, PAGE) - padding->address;
}

// The room for their headers stays, since the addresses are settled.
static void drop_empty_loads(struct linker *linker)
{
    size_t kept = 0;
    for (size_t i = 0; i < linker->segments.count; i++) {
        struct segment *segment = linker->segments.items[i];
        if (segment->header.p_type != PT_LOAD || segment->first->address < segment->last->address + segment->last->size)
            linker->segments.items[kept++] = segment;
        else
            for (size_t index = segment->first->index; index <= segment->last->index; index++)
                linker->sections.items[index - 1]->load = NULL;
    }
    linker->segments.count = kept;
}

static void assign_offsets(struct linker *linker)
{
    uint64_t end = 0;
    for (size_t i = 0; i < linker->sections.count; i++) {
        struct output_section *section = linker->sections.items[i];
        const struct segment *load = section->load;
        if (load && holds_headers(linker, load) && section->type != SHT_NOBITS)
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

static void measure_segment(const struct linker *linker, struct segment *segment, uint64_t table_size)
{
    Elf64_Phdr *header = &segment->header;
    if (header->p_type == PT_PHDR) {
        header->p_offset = header->p_vaddr = sizeof(Elf64_Ehdr);
        header->p_filesz = header->p_memsz = table_size;
    } else if (segment->first) {
        const struct output_section *last = segment->last;
        header->p_offset = holds_headers(linker, segment) ? 0 : segment->first->offset;
        header->p_vaddr = holds_headers(linker, segment) ? 0 : segment->first->address;
        header->p_filesz = last->offset + (last->type == SHT_NOBITS ? 0 : last->size) - header->p_offset;
        header->p_memsz = last->address + last->size - header->p_vaddr;
    }
    header->p_paddr = header->p_vaddr;
}

void link_lay_out(struct linker *linker)
{
    linker->relro_padding = link_add_table(linker, SLICE(".relro_padding"), SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1, 0);
    order_sections(linker);
    make_segments(linker);
    assign_addresses(linker);
    const uint64_t table_size = linker->segments.count * sizeof(Elf64_Phdr);
    drop_empty_loads(linker);
    assign_offsets(linker);
    for (size_t i = 0; i < linker->segments.count; i++)
        measure_segment(linker, linker->segments.items[i], table_size);
}
