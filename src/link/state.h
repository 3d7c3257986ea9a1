// The state of one link, and its phases in the order in which they run.
#ifndef WAVESMITH_LINK_STATE_H
#define WAVESMITH_LINK_STATE_H

#include "base/name_map.h"
#include "link/link.h"
#include "object/layout.h"

enum { LINK_PAGE = 4096 };

// No sum of sections within this bound, which is far beyond any GPU's memory, can overflow.
#define LINK_LARGEST_SECTION (UINT64_C(1) << 40)

// A string or constant of an SHF_MERGE section, or a record of .eh_frame.
struct merged_piece {
    uint64_t from; // Its offset in the input section.
    uint64_t to;   // Its offset in the chunk that holds the merged pieces.
    bool is_left_out;
};

// A run of bytes in an output section: an input section, a common symbol, or a table that the linker makes.
struct chunk {
    struct output_section *output; // NULL for an input section that is left out.
    uint64_t offset;               // In the output section.
    uint64_t size, alignment;
    const char *data;                    // NULL for zeros.
    const struct object_section *source; // NULL unless it is an input section.
    // An SHF_MERGE section has no bytes of its own. It has pieces, ordered by `from`, in the first section of its kind.
    struct chunk *merged_into;
    VECTOR(struct merged_piece) pieces;
};

struct output_section {
    struct slice name;
    uint32_t type, info;
    uint64_t flags, alignment, entry_size, size;
    uint64_t address, offset;
    const struct output_section *link;
    VECTOR(struct chunk *) chunks;
    struct segment *load;                    // The PT_LOAD that holds it, or NULL.
    const struct layout_place *stated_place; // Or NULL.
    uint32_t index;                          // In the section table.
};

struct segment {
    Elf64_Phdr header;
    struct output_section *first, *last; // NULL if it holds no section.
    uint64_t page;                       // Its alignment before its sections raised it.
    bool holds_headers;                  // A PT_LOAD that starts with the file's headers.
    bool fills_page;
};

struct link_symbol {
    const struct object_symbol *chosen; // The definition that counts; while there is none, the first mention.
    const struct link_input *input;     // The one that has `chosen`; NULL for a symbol that the linker defines.
    const struct chunk *chunk;          // NULL if it is undefined or absolute.
    uint64_t value;                     // In the chunk's input section, or absolute.
    uint64_t size;
    uint32_t got_entry;     // From 1; 0 for none.
    uint32_t dynamic_index; // In .dynsym; 0 for none.
    uint32_t dynamic_name;  // Its offset in .dynstr.
    uint8_t binding, visibility;
    bool defined, declared, needs_got, reported;
};

struct link_input {
    const struct object *object;
    struct chunk *chunks;         // By the section's ordinal.
    bool *dropped;                // By the section's ordinal: in a group that an earlier input has too.
    struct link_symbol **symbols; // By the symbol's ordinal.
};

// An ABS64 field that the loader fills in.
struct dynamic_relocation {
    const struct chunk *chunk;
    uint64_t offset;
    const struct link_symbol *symbol;
    int64_t addend;
};

struct linker {
    struct memory *memory;
    struct diagnostics *diagnostics;
    const struct link_options *options;
    size_t error_count;
    struct identity identity;
    struct link_input *inputs;
    size_t input_count;

    const struct stated_layout *layout; // Empty unless an input states one.
    struct name_map stated_sections;
    bool allows_text_relocations;
    uint64_t stated_texts; // Where the strings of its dynamic entries start in .dynstr.

    struct name_map globals_by_name;
    VECTOR(struct link_symbol *) globals; // In the order of first mention.

    struct name_map sections_by_name;
    VECTOR(struct output_section *) sections; // link_lay_out() puts them in the order of the file.
    VECTOR(struct segment *) segments;

    VECTOR(struct link_symbol *) got_symbols;
    VECTOR(struct link_symbol *) dynamic_symbols; // In the order of .dynsym, without its null symbol.
    VECTOR(struct dynamic_relocation) dynamic_relocations;
    VECTOR(Elf64_Dyn) dynamic_entries; // Sizes and addresses are filled in after layout.
    uint32_t gnu_hash_buckets, gnu_hash_words, gnu_hash_shift, hash_buckets;
    // The linker's own tables; NULL where one is not needed.
    struct chunk *build_id, *dynsym, *gnu_hash, *hash, *dynstr, *rela_dyn, *dynamic, *got, *relro_padding;
};

// stated_layout.c: takes the first layout that an input states.
void link_find_stated_layout(struct linker *linker);

// symbols.c: gives each global name its one definition.
void link_resolve_symbols(struct linker *linker);

// sections.c: gathers the input sections and the common symbols into output sections.
void link_gather_sections(struct linker *linker, bool code_only);

// merge.c: keeps one copy of each string and constant of an output section's SHF_MERGE chunks.
void link_merge_pieces(struct linker *linker, struct output_section *section);

// frames.c: keeps one copy of each common entry of .eh_frame, and only the entries of functions that are kept.
void link_merge_frames(struct linker *linker, struct output_section *section);

// symbols.c: defines the symbols that mark where sections start and end, if an input uses them.
void link_define_markers(struct linker *linker);

// relocate.c: finds what the relocations need of the GOT and of the loader, and those that cannot be resolved.
void link_scan_relocations(struct linker *linker, bool has_loader);

// build_id.c: makes the note, if an id is asked for.
void link_make_build_id(struct linker *linker);

// dynamic.c: makes the sections that the loader reads, at their final sizes.
void link_make_tables(struct linker *linker);

// layout.c: orders the sections, makes the segments, and gives out addresses and file offsets.
void link_lay_out(struct linker *linker);

// dynamic.c, relocate.c: fill in what depends on addresses.
void link_fill_tables(struct linker *linker);
void link_apply_relocations(struct linker *linker);

// output.c: adds the symbol table and the headers, and lists the pieces of the file.
void link_write(struct linker *linker, struct image *out);

// build_id.c: works the id out from the finished file.
void link_fill_build_id(struct linker *linker, const struct image *file);

// partial.c: stands for all the phases after link_resolve_symbols(), if the output is relocatable.
void link_write_partial(struct linker *linker, struct image *out);

// What the phases share.

// True for a section of a group that an earlier input has too, and for one that hangs on such a section.
static inline bool link_is_dropped(const struct link_input *input, const struct object_section *section)
{
    return input->dropped[section->ordinal] || (section->linked && input->dropped[section->linked->ordinal]);
}

void link_report_size(struct linker *linker, struct slice section);

// True for an input's build id, if the link makes a new one.
bool link_replaces_build_id(const struct linker *linker, const struct object_section *section);

static inline uint64_t link_size_limit(const struct linker *linker)
{
    return linker->options->size_limit ? linker->options->size_limit : LINK_SIZE_LIMIT;
}

// Whether a stated layout names a section, and whether it leaves room for one of the linker's tables.
bool link_layout_names(const struct linker *linker, struct slice section);
bool link_layout_allows(const struct linker *linker, struct slice table);

// Puts the stated dynamic entries in place of the linker's own, and keeps those of its own that are still needed.
void link_state_entries(struct linker *linker);

// Orders the sections and makes the segments.
void link_arrange_as_stated(struct linker *linker);

// For a section with a stated place, after sections that end at `end`.
uint64_t link_stated_address(const struct output_section *section, uint64_t end);

struct segment *link_add_segment(struct linker *linker, uint32_t type, uint32_t flags, uint64_t alignment);
void link_extend_segment(struct segment *segment, struct output_section *section);

// The PF_* flags that a section needs of its PT_LOAD.
uint32_t link_permissions(const struct output_section *section);

// Appends a section with one chunk, whose bytes are zero and may be written.
struct chunk *link_add_table(struct linker *linker, struct slice name, uint32_t type, uint64_t flags,
                             uint64_t alignment, uint64_t size);

// Appends the chunks of a section that starts at its `offset` in the image.
void link_write_section(const struct output_section *section, struct image *out);

// The index of the piece that holds this offset of the chunk's input section.
size_t piece_holding(const struct chunk *chunk, uint64_t offset);

// The address of the byte that had this offset in the chunk's input section.
uint64_t chunk_address(const struct chunk *chunk, uint64_t offset);

// The address of symbol + addend.
uint64_t symbol_address(const struct link_symbol *symbol, int64_t addend);

// True if the loader may find the symbol in another code object, so that only it knows the address.
bool symbol_is_preemptible(const struct link_symbol *symbol);

// STB_LOCAL for a symbol that the output does not export.
uint8_t symbol_output_binding(const struct link_symbol *symbol);

// The entry of a symbol table, but for its name.
Elf64_Sym symbol_entry(const struct link_symbol *symbol);

// `input` may be NULL, and `where` is NULL or a place that its object can locate.
__attribute__((cold, format(printf, 5, 6))) void link_report(struct linker *linker, enum severity severity,
                                                             const struct link_input *input, const void *where,
                                                             const char *format, ...);

static inline uint64_t link_error_limit(const struct linker *linker)
{
    return linker->options->error_limit ? linker->options->error_limit : LINK_ERROR_LIMIT;
}

#endif
