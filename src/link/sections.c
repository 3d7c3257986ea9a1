// Input sections to output sections.
#include "link/state.h"

#include "base/bytes.h"
#include "base/scan.h"
#include "base/search.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NO_PRIORITY = 65536 };

static struct output_section *add_section(struct linker *linker, struct slice name, uint32_t type, uint64_t flags)
{
    struct output_section *section = MEMORY_NEW(linker->memory, struct output_section);
    *section = (struct output_section){.name = name, .type = type, .flags = flags, .alignment = 1};
    *VECTOR_PUSH(linker->memory, linker->sections) = section;
    return section;
}

static void place_chunk(struct output_section *section, struct chunk *chunk)
{
    chunk->offset = align_up(section->size, chunk->alignment);
    section->size = chunk->offset + chunk->size;
    section->alignment = chunk->alignment > section->alignment ? chunk->alignment : section->alignment;
}

static void append_chunk(struct linker *linker, struct output_section *section, struct chunk *chunk)
{
    chunk->output = section;
    *VECTOR_PUSH(linker->memory, section->chunks) = chunk;
    place_chunk(section, chunk);
}

struct chunk *link_add_table(struct linker *linker, struct slice name, uint32_t type, uint64_t flags,
                             uint64_t alignment, uint64_t size)
{
    struct chunk *chunk = MEMORY_NEW(linker->memory, struct chunk);
    *chunk = (struct chunk){.size = size, .alignment = alignment, .data = memory_alloc(linker->memory, size, 1)};
    append_chunk(linker, add_section(linker, name, type, flags), chunk);
    return chunk;
}

size_t piece_holding(const struct chunk *chunk, uint64_t offset)
{
    return PARTITION_POINT(chunk->pieces.count - 1, i, chunk->pieces.items[i + 1].from <= offset);
}

uint64_t chunk_address(const struct chunk *chunk, uint64_t offset)
{
    if (!chunk->merged_into)
        return chunk->output->address + chunk->offset + offset;
    const struct merged_piece *piece = &chunk->pieces.items[piece_holding(chunk, offset)];
    return chunk->output->address + chunk->merged_into->offset + piece->to + (offset - piece->from);
}

// .text.name goes into .text, and so on.
static struct slice output_name(struct slice name)
{
    static const char families[][20] = {".text",       ".data.rel.ro", ".data",    ".rodata", ".bss.rel.ro",
                                        ".bss",        ".ldata",       ".lrodata", ".lbss",   ".gcc_except_table",
                                        ".init_array", ".fini_array",  ".ctors",   ".dtors"};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct slice family = slice_of(families[i]);
        if (slice_starts_with(name, families[i]) && (name.size == family.size || name.data[family.size] == '.'))
            return family;
    }
    return name;
}

static struct output_section *section_named(struct linker *linker, struct slice name, uint32_t type,
                                            uint64_t entry_size)
{
    void **slot = name_map_slot(linker->memory, &linker->sections_by_name, name);
    if (!*slot) {
        struct output_section *section = add_section(linker, name, type, 0);
        section->entry_size = entry_size;
        *slot = section;
    }
    struct output_section *section = *slot;
    section->type = section->type == type ? type : SHT_PROGBITS;
    section->entry_size = section->entry_size == entry_size ? entry_size : 0;
    return section;
}

static void gather_section(struct linker *linker, const struct link_input *input, const struct object_section *from,
                           struct chunk *chunk)
{
    if (from->size > LINK_LARGEST_SECTION || from->alignment > LINK_LARGEST_SECTION || from->flags & SHF_TLS) {
        link_report(linker, SEVERITY_ERROR, input, NULL, "the section %.*s %s", SLICE_ARGS(from->name),
                    from->flags & SHF_TLS ? "is thread-local, which code objects cannot be"
                                          : "is larger, or more aligned, than any GPU's memory");
        return;
    }
    *chunk = (struct chunk){.size = from->size, .alignment = from->alignment, .data = from->data, .source = from};
    const struct slice name = link_layout_names(linker, from->name) ? from->name : output_name(from->name);
    struct output_section *section = section_named(linker, name, from->type, from->entry_size);
    section->flags |= from->flags & ~(uint64_t)SHF_GROUP;
    append_chunk(linker, section, chunk);
}

static bool is_left_out(const struct link_input *input, const struct object_section *section)
{
    return link_is_dropped(input, section) || section->flags & SHF_EXCLUDE || section->type == SECTION_TYPE_ADDRSIG ||
           slice_is(section->name, ".note.GNU-stack");
}

static void gather_input(struct linker *linker, const struct link_input *input, bool code_only)
{
    for (size_t i = 0; i < input->object->sections.count; i++) {
        const struct object_section *section = input->object->sections.items[i];
        if (is_left_out(input, section) || link_replaces_build_id(linker, section))
            continue;
        if (!code_only || section->flags & SHF_EXECINSTR)
            gather_section(linker, input, section, &input->chunks[i]);
        else if (section->flags & SHF_ALLOC && section->size)
            link_report(linker, SEVERITY_WARNING, input, NULL,
                        "raw output holds only code, so the %" PRIu64 " bytes of %.*s are left out", section->size,
                        SLICE_ARGS(section->name));
    }
    for (size_t i = 0; i < input->object->sections.count; i++) {
        const struct object_section *linked = input->object->sections.items[i]->linked;
        if (linked && input->chunks[i].output && !input->chunks[i].output->link)
            input->chunks[i].output->link = input->chunks[linked->ordinal].output;
    }
}

static void allocate_common_symbols(struct linker *linker, const struct link_input *input, bool code_only)
{
    for (size_t i = 0; i < input->object->symbols.count; i++) {
        struct link_symbol *symbol = input->symbols[i];
        if (symbol->chosen->place != SYMBOL_COMMON || symbol->chunk)
            continue;
        struct object_section *storage = MEMORY_NEW(linker->memory, struct object_section);
        *storage = (struct object_section){.name = SLICE(".bss"),
                                           .type = SHT_NOBITS,
                                           .flags = SHF_ALLOC | SHF_WRITE,
                                           .alignment = symbol->value ? symbol->value : 1,
                                           .size = symbol->size};
        struct chunk *chunk = MEMORY_NEW(linker->memory, struct chunk);
        if (!code_only)
            gather_section(linker, input, storage, chunk);
        symbol->chunk = chunk;
        symbol->value = 0;
    }
}

// .init_array.101 runs before .init_array.200, and both before .init_array.
static uint64_t priority_of(const struct chunk *chunk)
{
    const struct slice name = chunk->source->name;
    size_t start = name.size;
    while (start && char_is(name.data[start - 1], CHAR_DIGIT))
        start--;
    uint64_t priority = start < name.size ? 0 : NO_PRIORITY;
    for (size_t i = start; i < name.size; i++)
        priority = 10 * priority + (uint64_t)(name.data[i] - '0');
    return priority;
}

static int compare_priorities(const void *left, const void *right)
{
    const struct chunk *a = *(struct chunk *const *)left;
    const struct chunk *b = *(struct chunk *const *)right;
    if (priority_of(a) != priority_of(b))
        return priority_of(a) < priority_of(b) ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void finish_section(struct linker *linker, struct output_section *section)
{
    if (slice_is(section->name, ".init_array") || slice_is(section->name, ".fini_array"))
        qsort((void *)section->chunks.items, section->chunks.count, sizeof(struct chunk *), compare_priorities);
    if (slice_is(section->name, ".eh_frame"))
        link_merge_frames(linker, section);
    else if (section->flags & SHF_MERGE)
        link_merge_pieces(linker, section);
    section->size = 0;
    for (size_t i = 0; i < section->chunks.count; i++)
        place_chunk(section, section->chunks.items[i]);
    // An entry of length zero ends the table of frames.
    if (slice_is(section->name, ".eh_frame")) {
        struct chunk *end = MEMORY_NEW(linker->memory, struct chunk);
        *end = (struct chunk){.size = 4, .alignment = 1};
        append_chunk(linker, section, end);
    }
}

void link_gather_sections(struct linker *linker, bool code_only)
{
    for (size_t i = 0; i < linker->input_count; i++)
        allocate_common_symbols(linker, &linker->inputs[i], code_only);
    for (size_t i = 0; i < linker->input_count; i++)
        gather_input(linker, &linker->inputs[i], code_only);
    for (size_t i = 0; i < linker->sections.count; i++)
        finish_section(linker, linker->sections.items[i]);
}
