#include "asm/directives/section_syntax.h"

#include "asm/directives/directive.h"
#include "asm/source/literal.h"
#include "asm/source/skip.h"

#include <inttypes.h>

// What a section's name implies. A row also covers the names that go on after a dot.
static const struct usual_section {
    char name[16];
    uint32_t type;
    uint32_t flags;
} usual_sections[] = {
    {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    {".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    {".rodata", SHT_PROGBITS, SHF_ALLOC},
    {".tdata", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {".tbss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {".rodata1", SHT_PROGBITS, SHF_ALLOC},
    {".data1", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    {".init", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".fini", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".init_array", SHT_INIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".fini_array", SHT_FINI_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".preinit_array", SHT_PREINIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".eh_frame", SHT_PROGBITS, SHF_ALLOC},
    {".note", SHT_NOTE, 0},
};

static const struct section_type {
    char name[28];
    uint32_t type;
} section_types[] = {
    {"progbits", SHT_PROGBITS},
    {"nobits", SHT_NOBITS},
    {"note", SHT_NOTE},
    {"init_array", SHT_INIT_ARRAY},
    {"fini_array", SHT_FINI_ARRAY},
    {"preinit_array", SHT_PREINIT_ARRAY},
    {"unwind", 0x70000001},
    {"llvm_odrtab", 0x6fff4c00},
    {"llvm_linker_options", 0x6fff4c01},
    {"llvm_dependent_libraries", 0x6fff4c04},
    {"llvm_sympart", 0x6fff4c05},
    {"llvm_call_graph_profile", SECTION_TYPE_CALL_GRAPH},
    {"llvm_bb_addr_map", 0x6fff4c0a},
    {"llvm_offloading", 0x6fff4c0b},
    {"llvm_lto", 0x6fff4c0c},
};

// In the order in which they are printed.
static const struct section_flag {
    char letter;
    char word[10]; // For the form "#alloc", if there is one.
    uint32_t flag;
} section_flags[] = {
    {'a', "alloc", SHF_ALLOC}, {'e', "", SHF_EXCLUDE},    {'x', "execinstr", SHF_EXECINSTR},
    {'w', "write", SHF_WRITE}, {'M', "", SHF_MERGE},      {'S', "", SHF_STRINGS},
    {'T', "tls", SHF_TLS},     {'o', "", SHF_LINK_ORDER}, {'G', "", SHF_GROUP},
    {'R', "", SHF_GNU_RETAIN},
};

void take_implied_attributes(struct section_request *request)
{
    const struct slice name = request->key.name;
    request->type = SHT_PROGBITS;
    for (const struct usual_section *row = usual_sections; row < usual_sections + COUNT_OF(usual_sections); row++) {
        const size_t size = strlen(row->name);
        if (slice_starts_with(name, row->name) &&
            (name.size == size || name.data[size] == '.' || row->type == SHT_NOTE)) {
            request->type = row->type;
            request->flags = row->flags;
        }
    }
    if (slice_is(name, ".debug_str") || slice_is(name, ".debug_line_str")) {
        request->flags = SHF_MERGE | SHF_STRINGS;
        request->entry_size = 1;
    }
}

static void list_section_name(struct assembler *as, struct slice name)
{
    bool is_plain = true;
    for (size_t i = 0; i < name.size; i++)
        is_plain &= char_is(name.data[i], CHAR_NAME) && name.data[i] != '$' && name.data[i] != '?';
    if (is_plain)
        asm_list(as, "%.*s", SLICE_ARGS(name));
    else
        asm_list_string(as, name);
}

static void list_section_type(struct assembler *as, uint32_t type)
{
    for (size_t i = 0; i < COUNT_OF(section_types); i++) {
        if (section_types[i].type == type) {
            asm_list(as, "@%s", section_types[i].name);
            return;
        }
    }
    asm_list(as, "@0x%" PRIx32, type);
}

void list_section(struct assembler *as, const struct asm_section *section)
{
    const struct section_key *key = &section->key;
    asm_list(as, "\t.section\t");
    list_section_name(as, key->name);
    asm_list(as, ",\"");
    for (size_t i = 0; i < COUNT_OF(section_flags); i++)
        if (section->flags & section_flags[i].flag)
            asm_list(as, "%c", section_flags[i].letter);
    asm_list(as, "\",");
    list_section_type(as, section->type);
    if (section->entry_size && section->flags & SHF_MERGE)
        asm_list(as, ",%" PRIu64, section->entry_size);
    if (section->flags & SHF_LINK_ORDER) {
        asm_list(as, ",");
        list_section_name(as, key->linked ? key->linked->name : SLICE("0"));
    }
    if (key->group) {
        asm_list(as, ",");
        list_section_name(as, key->group->name);
        asm_list(as, "%s", section->comdat ? ",comdat" : "");
    }
    if (key->unique)
        asm_list(as, ",unique,%" PRIu64, key->unique - 1);
    asm_list(as, "\n");
}

// section_name = string | (any byte but a blank or a comma)+
bool read_section_name(struct assembler *as, struct slice *out)
{
    const char *start = asm_peek(as);
    if (*start == '"')
        return asm_read_name(as, "a section name", out);
    while (!at_statement_end(as->cursor) && *as->cursor != ',' && *as->cursor > ' ' &&
           skip_blanks(as->cursor) == as->cursor)
        as->cursor++;
    *out = slice_between(start, as->cursor);
    return out->size || asm_expected(as, "a section name");
}

static const struct section_flag *find_flag(struct slice text, bool is_word)
{
    for (const struct section_flag *row = section_flags; row < section_flags + COUNT_OF(section_flags); row++)
        if (is_word ? text.size && slice_is(text, row->word) : text.data[0] == row->letter)
            return row;
    return NULL;
}

// flag_words = '#' NAME (',' '#' NAME)*
static bool read_flag_words(struct assembler *as, struct section_request *request)
{
    do {
        if (!asm_expect(as, '#'))
            return false;
        const struct slice word = scan_name(as->cursor);
        const struct section_flag *row = find_flag(word, true);
        if (!row)
            return asm_expected(as, "alloc, write, execinstr or tls");
        as->cursor += word.size;
        request->flags |= row->flag;
    } while (asm_accept(as, ','));
    return true;
}

// flags = '"' (LETTER* | integer) '"'
static bool read_flags(struct assembler *as, struct section_request *request)
{
    if (!asm_expect(as, '"'))
        return false;
    uint64_t number = 0;
    if (char_is(*as->cursor, CHAR_DIGIT) && !asm_read_integer(as, &number))
        return false;
    request->flags |= number;
    for (; *as->cursor != '"'; as->cursor++) {
        const struct section_flag *row = find_flag((struct slice){as->cursor, 1}, false);
        if (!row && *as->cursor != '?')
            return asm_error(as, as->cursor,
                             "expected one of the section flags a, w, x, M, S, G, T, o, e, R and ?, or '\"'");
        request->flags |= row ? row->flag : 0;
        request->joins_last_group |= !row;
    }
    as->cursor++;
    return true;
}

// type = ('@' | '%') (NAME | integer) | string
static bool read_type(struct assembler *as, struct section_request *request)
{
    const char *where = asm_peek(as);
    if (*where != '"' && !asm_accept(as, '@') && !asm_accept(as, '%'))
        return asm_expected(as, "a section type such as @progbits");
    request->has_type = true;
    uint64_t number;
    struct slice name;
    if (char_is(*as->cursor, CHAR_DIGIT)) {
        if (!asm_read_integer(as, &number))
            return false;
        request->type = (uint32_t)number;
        return number <= UINT32_MAX || asm_error(as, where, "a section type has at most 32 bits");
    }
    if (!asm_read_name(as, "a section type", &name))
        return false;
    for (size_t i = 0; i < COUNT_OF(section_types); i++) {
        request->type = section_types[i].type;
        if (slice_is(name, section_types[i].name))
            return true;
    }
    return asm_error(as, where, "unknown section type '%.*s'; the usual ones are @progbits, @nobits and @note",
                     SLICE_ARGS(name));
}

static bool expect_operand(struct assembler *as, const char *what)
{
    return asm_accept(as, ',') || asm_expected(as, what);
}

// link = name | '0'
static bool read_link(struct assembler *as, struct section_request *request)
{
    const char *where = asm_peek(as);
    struct slice name;
    if (asm_accept(as, '0'))
        return true;
    if (!asm_read_name(as, "a symbol name", &name))
        return false;
    request->key.linked = asm_symbol(as, name);
    return request->key.linked->kind == ASM_SYMBOL_LABEL ||
           asm_error(as, where, "the symbol to link to must be a label that is defined before this line");
}

// group = (name | integer) [',' 'comdat']
static bool read_group(struct assembler *as, struct section_request *request)
{
    struct slice name = slice_between(asm_peek(as), skip_name(asm_peek(as)));
    if (char_is(*name.data, CHAR_DIGIT))
        as->cursor += name.size;
    else if (!asm_read_name(as, "a group name", &name))
        return false;
    request->key.group = asm_symbol(as, name);
    request->key.group->signature = true;
    asm_keep_symbol(as, request->key.group);
    const char *before = as->cursor;
    if (!(request->comdat = asm_accept(as, ',') && asm_accept_word(as, "comdat")))
        as->cursor = before;
    return true;
}

// unique = 'unique' ',' expression
static bool read_unique(struct assembler *as, struct section_request *request)
{
    int64_t id;
    if (!asm_accept_word(as, "unique"))
        return asm_expected(as, "'unique'");
    if (!asm_expect(as, ',') || !asm_read_number(as, &id))
        return false;
    request->key.unique = (uint64_t)id + 1;
    return (id >= 0 && id < UINT32_MAX) || asm_error(as, as->statement, "a unique id must be 0 to 4294967294");
}

// attributes = flag_words | flags [',' type [',' entry_size] [',' link] [',' group] [',' unique]]
bool read_section_attributes(struct assembler *as, struct section_request *request)
{
    const uint64_t implied = request->flags;
    request->flags = 0;
    if (!(*asm_peek(as) == '#' ? read_flag_words(as, request) : read_flags(as, request)))
        return false;
    const uint64_t given = request->flags;
    request->has_flags = given != 0;
    request->flags |= implied;
    if (asm_accept(as, ',') && !read_type(as, request))
        return false;
    if (request->type == SECTION_TYPE_CALL_GRAPH)
        request->entry_size = sizeof(uint64_t);
    if (given & SHF_MERGE && (!expect_operand(as, "the type and the entry size that the flag M needs") ||
                              !asm_read_number(as, &request->entry_size)))
        return false;
    if (given & SHF_MERGE && request->entry_size <= 0)
        return asm_error(as, as->statement, "the entry size must be positive");
    if (given & SHF_LINK_ORDER && (!expect_operand(as, "the symbol that the flag o needs") || !read_link(as, request)))
        return false;
    if (given & SHF_GROUP && (!expect_operand(as, "the group that the flag G needs") || !read_group(as, request)))
        return false;
    return !asm_accept(as, ',') || read_unique(as, request);
}
