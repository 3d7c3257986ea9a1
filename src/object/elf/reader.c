#include "object/elf/reader.h"

#include "base/bytes.h"

#include <inttypes.h>

enum { NAME_BYTES_PER_FILE_BYTE = 64 };

// Names come from the input, so messages name a section by its index too.
#define SECTION_FORMAT "section %zu (%.*s)"
#define SECTION_ARGS(elf, section) (size_t)((section) - (elf)->sections), SLICE_ARGS((section)->name)

bool elf_error(const struct elf_file *elf, const char *format, ...)
{
    struct buffer message = {.memory = elf->memory};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    diagnostics_report(elf->diagnostics, SEVERITY_ERROR, elf->name, "%s", buffer_text(&message));
    buffer_free(&message);
    return false;
}

bool elf_is_for_gpu(struct slice bytes)
{
    Elf64_Ehdr header = {0};
    if (bytes.size >= sizeof header)
        memcpy(&header, bytes.data, sizeof header);
    return header.e_machine == EM_AMDGPU;
}

bool elf_has_magic(struct slice bytes)
{
    return slice_starts_with(bytes, ELFMAG);
}

static bool holds(const struct elf_file *elf, uint64_t offset, uint64_t count, uint64_t item_size)
{
    return offset <= elf->bytes.size && count <= (elf->bytes.size - offset) / item_size;
}

// Names may share their bytes, so the work on them is only bounded by the file's size if their total size is.
struct name_table {
    struct slice strings;
    size_t budget;
};

// Cuts the table after its last NUL, so that every offset inside it starts a string that ends.
static struct name_table open_names(const struct elf_file *elf, struct slice strings)
{
    while (strings.size && strings.data[strings.size - 1])
        strings.size--;
    return (struct name_table){strings, NAME_BYTES_PER_FILE_BYTE * elf->bytes.size};
}

// Returns NULL, or what is wrong with the name.
static const char *take_name(struct name_table *table, uint32_t offset, struct slice *out)
{
    if (offset && offset >= table->strings.size)
        return "lies outside its string table";
    *out = table->strings.size ? slice_of(table->strings.data + offset) : SLICE("");
    if (out->size > table->budget)
        return "overlaps other names so much that they add up to many times the size of the file";
    table->budget -= out->size;
    return NULL;
}

static bool read_header(struct elf_file *elf, Elf64_Ehdr *header)
{
    if (!elf_has_magic(elf->bytes))
        return elf_error(elf, "not an ELF file");
    if (elf->bytes.size < sizeof *header)
        return elf_error(elf, "the ELF header is cut off: the file has only %zu bytes", elf->bytes.size);
    memcpy(header, elf->bytes.data, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return elf_error(elf, "the ELF header is not that of a 64-bit little-endian file");
    elf->type = header->e_type;
    elf->machine = header->e_machine;
    elf->entry = header->e_entry;
    elf->identity = (struct identity){header->e_ident[EI_OSABI], header->e_ident[EI_ABIVERSION], header->e_flags};
    return true;
}

static bool check_table(const struct elf_file *elf, const char *what, uint64_t offset, uint64_t count,
                        unsigned entry_size, size_t right_size)
{
    if (entry_size != right_size)
        return elf_error(elf, "the %s table has entries of %u bytes, not %zu", what, entry_size, right_size);
    return holds(elf, offset, count, right_size) ||
           elf_error(elf, "the %s table at offset %#" PRIx64 " runs past the end of the file, which has %zu bytes",
                     what, offset, elf->bytes.size);
}

static bool read_segments(struct elf_file *elf, const Elf64_Ehdr *header)
{
    if (!header->e_phnum)
        return true;
    if (!check_table(elf, "program header", header->e_phoff, header->e_phnum, header->e_phentsize, sizeof(Elf64_Phdr)))
        return false;
    elf->segment_count = header->e_phnum;
    elf->segments = MEMORY_ARRAY(elf->memory, Elf64_Phdr, elf->segment_count);
    memcpy(elf->segments, elf->bytes.data + header->e_phoff, elf->segment_count * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].p_filesz && !holds(elf, elf->segments[i].p_offset, elf->segments[i].p_filesz, 1))
            return elf_error(elf, "segment %zu runs past the end of the file, which has %zu bytes", i, elf->bytes.size);
    return true;
}

static Elf64_Shdr section_header(const struct elf_file *elf, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, elf->bytes.data + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool read_section(struct elf_file *elf, size_t index, Elf64_Shdr header, struct name_table *names)
{
    struct elf_section *section = &elf->sections[index];
    *section = (struct elf_section){.flags = header.sh_flags,
                                    .address = header.sh_addr,
                                    .offset = header.sh_offset,
                                    .size = header.sh_size,
                                    .entry_size = header.sh_entsize,
                                    .alignment = header.sh_addralign,
                                    .type = header.sh_type,
                                    .link = header.sh_link,
                                    .info = header.sh_info};
    const char *fault = take_name(names, header.sh_name, &section->name);
    if (fault)
        return elf_error(elf, "the name of section %zu %s", index, fault);
    if (section->alignment & (section->alignment - 1))
        return elf_error(elf, SECTION_FORMAT " has the alignment %" PRIu64 ", which is no power of two",
                         SECTION_ARGS(elf, section), section->alignment);
    if (section->type == SHT_NOBITS || !section->size)
        return true;
    if (!holds(elf, section->offset, section->size, 1))
        return elf_error(elf, SECTION_FORMAT " runs past the end of the file, which has %zu bytes",
                         SECTION_ARGS(elf, section), elf->bytes.size);
    section->contents = (struct slice){elf->bytes.data + section->offset, section->size};
    return true;
}

static bool read_sections(struct elf_file *elf, const Elf64_Ehdr *header)
{
    if (!header->e_shoff)
        return true;
    if (!check_table(elf, "section header", header->e_shoff, 1, header->e_shentsize, sizeof(Elf64_Shdr)))
        return false;
    // Numbers too big for the ELF header are kept in the null section.
    const Elf64_Shdr first = section_header(elf, header, 0);
    const uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    const size_t names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (!check_table(elf, "section header", header->e_shoff, count, header->e_shentsize, sizeof(Elf64_Shdr)))
        return false;
    if (names_index >= count)
        return elf_error(elf, "the table of section names is section %zu, but there are %" PRIu64, names_index, count);
    const Elf64_Shdr names = section_header(elf, header, names_index);
    if (!holds(elf, names.sh_offset, names.sh_size, 1))
        return elf_error(elf, "the table of section names runs past the end of the file");
    struct name_table table = open_names(elf, (struct slice){elf->bytes.data + names.sh_offset, names.sh_size});
    elf->section_count = count;
    elf->sections = MEMORY_ARRAY(elf->memory, struct elf_section, count);
    elf->sections[0].name = SLICE("");
    size_t total = 0;
    for (size_t i = 1; i < count; i++) {
        if (!read_section(elf, i, section_header(elf, header, i), &table))
            return false;
        total += elf->sections[i].contents.size;
        if (total > elf->bytes.size)
            return elf_error(elf, SECTION_FORMAT " overlaps others: together they are larger than the file",
                             SECTION_ARGS(elf, &elf->sections[i]));
    }
    return true;
}

bool elf_open(struct elf_file *elf, struct memory *memory, struct diagnostics *diagnostics, const char *name,
              struct slice bytes)
{
    *elf = (struct elf_file){.memory = memory, .diagnostics = diagnostics, .name = name, .bytes = bytes};
    Elf64_Ehdr header = {0};
    return read_header(elf, &header) && read_sections(elf, &header) && read_segments(elf, &header);
}

const struct elf_section *elf_section_named(const struct elf_file *elf, const char *name)
{
    for (size_t i = 1; i < elf->section_count; i++)
        if (slice_is(elf->sections[i].name, name))
            return &elf->sections[i];
    return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *elf, uint32_t type)
{
    for (size_t i = 1; i < elf->section_count; i++)
        if (elf->sections[i].type == type)
            return &elf->sections[i];
    return NULL;
}

static bool check_entries(const struct elf_file *elf, const struct elf_section *section, size_t entry_size)
{
    if (section->contents.size % entry_size)
        return elf_error(elf, SECTION_FORMAT " has %zu bytes, which is no whole number of %zu-byte entries",
                         SECTION_ARGS(elf, section), section->contents.size, entry_size);
    return section->link < elf->section_count ||
           elf_error(elf, SECTION_FORMAT " is linked to section %" PRIu32 ", which does not exist",
                     SECTION_ARGS(elf, section), section->link);
}

// The section indices that are too big for the symbols themselves.
static struct slice wide_indices(const struct elf_file *elf, const struct elf_section *symbols)
{
    const struct elf_section *section = elf_section_of_type(elf, SHT_SYMTAB_SHNDX);
    return section && section->link == (size_t)(symbols - elf->sections) ? section->contents : (struct slice){0};
}

bool elf_read_symbols(const struct elf_file *elf, const struct elf_section *section, struct elf_symbols *out)
{
    *out = (struct elf_symbols){0};
    if (!section)
        return true;
    if (!check_entries(elf, section, sizeof(Elf64_Sym)))
        return false;
    struct name_table names = open_names(elf, elf->sections[section->link].contents);
    const struct slice indices = wide_indices(elf, section);
    const size_t count = section->contents.size / sizeof(Elf64_Sym);
    struct elf_symbol *symbols = MEMORY_ARRAY(elf->memory, struct elf_symbol, count);
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, section->contents.data + i * sizeof entry, sizeof entry);
        symbols[i] = (struct elf_symbol){.value = entry.st_value,
                                         .size = entry.st_size,
                                         .binding = ELF64_ST_BIND(entry.st_info),
                                         .type = ELF64_ST_TYPE(entry.st_info),
                                         .visibility = ELF64_ST_VISIBILITY(entry.st_other)};
        const char *fault = take_name(&names, entry.st_name, &symbols[i].name);
        if (fault)
            return elf_error(elf, "the name of symbol %zu of " SECTION_FORMAT " %s", i, SECTION_ARGS(elf, section),
                             fault);
        const bool wide = entry.st_shndx == SHN_XINDEX && i < indices.size / 4;
        const size_t index = wide ? load32(indices.data + 4 * i) : entry.st_shndx;
        if (index == SHN_UNDEF || (!wide && index >= SHN_LORESERVE))
            symbols[i].special_index = (uint16_t)index;
        else if (index < elf->section_count)
            symbols[i].section = &elf->sections[index];
        else
            return elf_error(elf, "symbol %zu of " SECTION_FORMAT " is in section %zu, which does not exist", i,
                             SECTION_ARGS(elf, section), index);
    }
    *out = (struct elf_symbols){symbols, count};
    return true;
}

bool elf_read_relocations(const struct elf_file *elf, const struct elf_section *section, struct elf_relocations *out)
{
    *out = (struct elf_relocations){0};
    const size_t entry_size = section->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    if (!check_entries(elf, section, entry_size))
        return false;
    if (section->info >= elf->section_count)
        return elf_error(elf, SECTION_FORMAT " relocates section %" PRIu32 ", which does not exist",
                         SECTION_ARGS(elf, section), section->info);
    const struct elf_section *symbols = &elf->sections[section->link];
    const bool has_symbols = symbols->type == SHT_SYMTAB || symbols->type == SHT_DYNSYM;
    const size_t symbol_count = has_symbols ? symbols->contents.size / sizeof(Elf64_Sym) : 0;
    const size_t count = section->contents.size / entry_size;
    struct elf_relocation *relocations = MEMORY_ARRAY(elf->memory, struct elf_relocation, count);
    for (size_t i = 0; i < count; i++) {
        Elf64_Rela entry = {0};
        memcpy(&entry, section->contents.data + i * entry_size, entry_size);
        relocations[i] = (struct elf_relocation){entry.r_offset, entry.r_addend, (uint32_t)ELF64_R_TYPE(entry.r_info),
                                                 (uint32_t)ELF64_R_SYM(entry.r_info)};
        if (relocations[i].symbol && relocations[i].symbol >= symbol_count)
            return elf_error(elf, "relocation %zu of " SECTION_FORMAT " names symbol %" PRIu32 ", which does not exist",
                             i, SECTION_ARGS(elf, section), relocations[i].symbol);
    }
    *out = (struct elf_relocations){relocations, count};
    return true;
}

// Takes one note off the front of *rest.
static bool take_note(struct slice *rest, uint64_t alignment, struct elf_note *note)
{
    Elf64_Nhdr header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    const uint64_t start = align_up(sizeof header + header.n_namesz, alignment);
    if (start + header.n_descsz > rest->size)
        return false;
    const uint64_t end = align_up(start + header.n_descsz, alignment);
    const char *owner = rest->data + sizeof header;
    const char *owner_end = memchr(owner, 0, header.n_namesz);
    *note = (struct elf_note){.owner = slice_between(owner, owner_end ? owner_end : owner + header.n_namesz),
                              .description = {rest->data + start, header.n_descsz},
                              .whole = {rest->data, end < rest->size ? end : rest->size},
                              .type = header.n_type};
    *rest = (struct slice){rest->data + note->whole.size, rest->size - note->whole.size};
    return true;
}

bool elf_read_notes(const struct elf_file *elf, const struct elf_section *section, struct elf_notes *out)
{
    *out = (struct elf_notes){0};
    VECTOR(struct elf_note) notes = {0};
    // Only GNU's property notes are padded to 8 bytes; old code objects claim that alignment and pad to 4.
    const uint64_t alignment = section->alignment == 8 && elf->machine != EM_AMDGPU ? 8 : 4;
    for (struct slice rest = section->contents; rest.size;)
        if (!take_note(&rest, alignment, VECTOR_PUSH(elf->memory, notes)))
            return elf_error(elf, "the note at offset %#zx of " SECTION_FORMAT " runs past the end of the section",
                             section->contents.size - rest.size, SECTION_ARGS(elf, section));
    *out = (struct elf_notes){notes.items, notes.count};
    return true;
}

bool elf_target(const struct elf_file *elf, struct target *target)
{
    if (elf->machine != EM_AMDGPU)
        return false;
    if (identity_target(elf->identity, target))
        return true;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct slice rest = elf->sections[i].type == SHT_NOTE ? elf->sections[i].contents : (struct slice){0};
        for (struct elf_note note; take_note(&rest, 4, &note);) {
            const char *version = note.description.data;
            if (slice_is(note.owner, "AMD") && note.type == NOTE_HSA_ISA_VERSION && note.description.size >= 16)
                return version2_target(
                    (struct version2){load32(version + 4), load32(version + 8), load32(version + 12)}, target);
        }
    }
    return false;
}
