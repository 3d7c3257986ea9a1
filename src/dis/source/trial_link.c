#include "dis/source/trial_link.h"

#include "base/scratch.h"
#include "link/link.h"
#include "object/elf/relocation.h"

// Room for the tables of a file that has been stripped.
enum { SIZE_ALLOWANCE = 1024 * 1024 };

struct attempt {
    const struct trial *trial;
    struct memory memory;
    struct object object;
    struct object_section **sections; // By their ordinal in the code object, as are the symbols.
    struct object_symbol **symbols;
    struct slice difference;
    bool is_same;
};

static char *writable_copy(struct attempt *attempt, struct object_section *section)
{
    char *const copy = memcpy(memory_resize(&attempt->memory, NULL, section->size, 1), section->data, section->size);
    section->data = copy;
    return copy;
}

// The assembler starts every object with .text.
static void copy_sections(struct attempt *attempt)
{
    const struct trial *trial = attempt->trial;
    struct object_section *text =
        object_add_section(&attempt->object, SLICE(".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
    text->alignment = 4;
    for (size_t i = 0; i < trial->section_count; i++) {
        const struct object_section *from = trial->sections[i];
        if (!(from->flags & SHF_ALLOC) || from == trial->got)
            continue;
        const bool is_text = slice_equal(from->name, text->name) && !text->size;
        struct object_section *section =
            is_text ? text : object_add_section(&attempt->object, from->name, from->type, from->flags);
        section->alignment = from->alignment > section->alignment ? from->alignment : section->alignment;
        section->size = from->size;
        section->data = from->data;
        attempt->sections[from->ordinal] = section;
    }
}

// Local symbols are not loaded.
static void copy_symbols(struct attempt *attempt)
{
    const struct object *object = &attempt->trial->code->object;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *from = object->symbols.items[i];
        struct object_section *section = from->section ? attempt->sections[from->section->ordinal] : NULL;
        if ((from->binding == STB_LOCAL && from->type != STT_SECTION) || (from->section && !section))
            continue;
        struct object_symbol *symbol = attempt->symbols[i] = object_add_symbol(&attempt->object, from->name);
        const uint32_t ordinal = symbol->ordinal;
        *symbol = *from;
        symbol->ordinal = ordinal;
        symbol->section = section;
    }
}

static void copy_relocations(struct attempt *attempt, const struct object_section *from)
{
    struct object_section *section = attempt->sections[from->ordinal];
    char *const data = section && from->relocations.count ? writable_copy(attempt, section) : NULL;
    for (size_t i = 0; data && i < from->relocations.count; i++) {
        struct object_relocation relocation = from->relocations.items[i];
        relocation.symbol = relocation.symbol ? attempt->symbols[relocation.symbol->ordinal] : NULL;
        memset(data + relocation.offset, 0, relocation_kind(relocation.type)->size);
        *VECTOR_PUSH(&attempt->memory, section->relocations) = relocation;
    }
}

// Which instruction asks for an entry makes no difference, so all the requests go on the first word of the code.
static void request_got_entries(struct attempt *attempt)
{
    const struct object_section *got = attempt->trial->got;
    struct object_section *text = attempt->object.sections.items[0];
    if (!got || text->size < 4)
        return;
    writable_copy(attempt, text);
    for (size_t i = 0; i < got->relocations.count; i++)
        *VECTOR_PUSH(&attempt->memory, text->relocations) = (struct object_relocation){
            .symbol = attempt->symbols[got->relocations.items[i].symbol->ordinal], .type = RELOCATION_GOTPCREL32_LO};
}

// The linker copies code as it is, so only its place can differ.
static bool sections_agree(const struct elf_section *a, const struct elf_section *b)
{
    return slice_equal(a->name, b->name) && a->address == b->address && a->size == b->size && a->type == b->type &&
           (a->flags & SHF_EXECINSTR || slice_equal(a->contents, b->contents));
}

static const struct elf_section *next_loaded(const struct elf_file *elf, const struct elf_section *section)
{
    while (++section < elf->sections + elf->section_count)
        if (section->flags & SHF_ALLOC)
            return section;
    return NULL;
}

static void compare(struct attempt *attempt, const struct elf_file *made)
{
    const struct elf_file *original = attempt->trial->elf;
    const struct elf_section *a = next_loaded(original, original->sections);
    const struct elf_section *b = next_loaded(made, made->sections);
    for (; a && b && sections_agree(a, b); b = next_loaded(made, b))
        a = next_loaded(original, a);
    attempt->difference = a ? a->name : b ? SLICE("the list of sections") : SLICE("the list of segments");
    attempt->is_same = !a && !b && original->type == made->type && original->segment_count == made->segment_count &&
                       (!made->segment_count ||
                        !memcmp(original->segments, made->segments, made->segment_count * sizeof *made->segments));
}

static void link_and_compare(void *context)
{
    struct attempt *attempt = context;
    const struct trial *trial = attempt->trial;
    const struct object *original = &trial->code->object;
    struct memory *memory = &attempt->memory;
    attempt->object = (struct object){
        .memory = memory, .name = original->name, .identity = original->identity, .layout = trial->layout};
    attempt->sections = MEMORY_ARRAY(memory, struct object_section *, original->sections.count);
    attempt->symbols = MEMORY_ARRAY(memory, struct object_symbol *, original->symbols.count);
    copy_sections(attempt);
    copy_symbols(attempt);
    for (size_t i = 0; i < trial->section_count; i++)
        copy_relocations(attempt, trial->sections[i]);
    request_got_entries(attempt);

    struct diagnostics unheard = {0};
    struct image image = {.memory = memory};
    const struct link_options options = {.undefined = UNDEFINED_ALWAYS,
                                         .size_limit = trial->elf->bytes.size + SIZE_ALLOWANCE};
    if (!link_objects((struct object *const[]){&attempt->object}, 1, &options, &unheard, &image))
        return;
    char *const bytes = memory_resize(memory, NULL, image.size, 1);
    image_copy(&image, bytes);
    struct elf_file made;
    if (elf_open(&made, memory, &unheard, NULL, (struct slice){bytes, image.size}))
        compare(attempt, &made);
}

bool trial_link(struct memory *memory, const struct trial *trial, struct slice *difference)
{
    struct attempt attempt = {.trial = trial};
    with_scratch(memory, &attempt.memory, link_and_compare, &attempt);
    *difference = attempt.difference;
    return attempt.is_same;
}
