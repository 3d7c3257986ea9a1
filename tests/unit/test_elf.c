// The writer, the reader and the linker together, on sound files and on damaged ones.
#include "unit.h"

#include "base/bytes.h"
#include "link/link.h"
#include "object/elf/object_reader.h"
#include "object/elf/writer.h"

#include <stdio.h>

struct last_error {
    char message[400];
};

static void remember(void *context, const struct diagnostic *diagnostic)
{
    struct last_error *last = context;
    (void)snprintf(last->message, sizeof last->message, "%s", diagnostic->message);
}

static struct object_section *add_section(struct object *object, const char *name, uint64_t flags, struct slice data)
{
    struct object_section *section = object_add_section(object, slice_of(name), SHT_PROGBITS, SHF_ALLOC | flags);
    section->data = slice_copy(object->memory, data);
    section->size = data.size;
    return section;
}

static struct object_symbol *add_label(struct object *object, const char *name, struct object_section *section)
{
    struct object_symbol *symbol = object_add_symbol(object, slice_of(name));
    symbol->place = SYMBOL_IN_SECTION;
    symbol->section = section;
    return symbol;
}

static struct object sample(struct memory *memory, enum os_abi os_abi)
{
    struct target target;
    target_init(&target, processor_by_name(SLICE("gfx906")));
    struct object object = {.memory = memory, .identity = identity_of_target(&target, os_abi, CODE_OBJECT_DEFAULT)};
    struct object_section *text = add_section(&object, ".text.f", SHF_EXECINSTR | SHF_GROUP, SLICE("\0\0\0\0\0\0\0\0"));
    struct object_section *data = add_section(&object, ".data", SHF_WRITE, SLICE("\0\0\0\0\0\0\0\0"));
    struct object_section *strings = add_section(&object, ".rodata.str", SHF_MERGE | SHF_STRINGS, SLICE("a\0bc\0a\0"));
    strings->entry_size = 1;
    object_add_section(&object, SLICE(".llvm_addrsig"), SECTION_TYPE_ADDRSIG, SHF_EXCLUDE);
    struct object_symbol *word = add_label(&object, "word", strings);
    struct object_symbol *function = add_label(&object, "f", text);
    function->binding = STB_WEAK;
    text->group = function;
    text->comdat = true;
    *VECTOR_PUSH(memory, object.significant_symbols) = function;
    *VECTOR_PUSH(memory, text->relocations) = (struct object_relocation){0, -4, word, NULL, RELOCATION_REL32_LO};
    *VECTOR_PUSH(memory, text->relocations) = (struct object_relocation){4, 0, function, NULL, RELOCATION_GOTPCREL};
    *VECTOR_PUSH(memory, data->relocations) = (struct object_relocation){0, 2, word, NULL, RELOCATION_ABS64};
    return object;
}

// In a block of its own, so that a sanitizer sees every read past the end.
static struct slice file_of(struct memory *memory, const struct object *object)
{
    struct image image = {.memory = memory};
    object_write(object, &image);
    char *bytes = memory_resize(memory, NULL, image.size, 1);
    image_copy(&image, bytes);
    return (struct slice){bytes, image.size};
}

static bool read_file(struct memory *memory, struct slice bytes, struct diagnostics *diagnostics, struct object *out)
{
    struct elf_file elf;
    return elf_open(&elf, memory, diagnostics, "k.o", bytes) && object_read(&elf, out);
}

static struct object read_sound_file(struct memory *memory, struct slice bytes)
{
    struct diagnostics diagnostics = {0};
    struct elf_file elf;
    struct object object;
    assert_true(elf_open(&elf, memory, &diagnostics, "k.o", bytes));
    assert_true(object_read(&elf, &object));
    return object;
}

static void an_object_comes_back_with_either_kind_of_addend(struct memory *memory)
{
    for (enum os_abi os_abi = OS_ABI_HSA; os_abi <= OS_ABI_PAL; os_abi++) {
        const struct object written = sample(memory, os_abi);
        const struct slice file = file_of(memory, &written);
        const struct object read = read_sound_file(memory, file);
        assert_int_equal(read.sections.items[0]->relocations.items[0].addend, -4);
        assert_true(slice_is(read.sections.items[0]->group->name, "f"));
        assert_true(slice_equal(file_of(memory, &read), file));
    }
}

static void more_sections_than_the_header_can_count(struct memory *memory)
{
    struct object written = sample(memory, OS_ABI_HSA);
    struct object_section *last = NULL;
    while (written.sections.count < 70000)
        last = add_section(&written, ".text.many", SHF_EXECINSTR, SLICE("code"));
    add_label(&written, "last", last)->binding = STB_GLOBAL;
    const struct object read = read_sound_file(memory, file_of(memory, &written));
    assert_int_equal(read.sections.count, 70000);
    assert_int_equal(read.symbols.items[2]->section->ordinal, 69999);
}

static void every_cut_is_reported(struct memory *memory)
{
    const struct object written = sample(memory, OS_ABI_HSA);
    const struct slice file = file_of(memory, &written);
    for (size_t size = 0; size < file.size; size++) {
        struct diagnostics diagnostics = {0};
        struct object read;
        const char *cut = memcpy(memory_resize(memory, NULL, size, 1), file.data, size);
        assert_false(read_file(memory, (struct slice){cut, size}, &diagnostics, &read));
        assert_int_equal(diagnostics.error_count, 1);
    }
}

struct attempt {
    struct memory memory;
    struct slice file;
    size_t linked, refused;
};

static void read_and_link(void *context)
{
    struct attempt *attempt = context;
    struct diagnostics diagnostics = {0};
    struct object object;
    struct image image = {.memory = &attempt->memory};
    const struct link_options options = {.size_limit = 1 << 20, .build_id.size = 8};
    const bool linked = read_file(&attempt->memory, attempt->file, &diagnostics, &object) &&
                        link_objects(&(struct object *){&object}, 1, &options, &diagnostics, &image);
    assert_int_equal(linked, diagnostics.error_count == 0);
    ++*(linked ? &attempt->linked : &attempt->refused);
}

static void any_changed_byte_gives_a_link_or_an_error(struct memory *memory)
{
    static const uint8_t changes[] = {1, 2, 4, 8, 0x10, 0x80, 0xff};
    const struct object written = sample(memory, OS_ABI_HSA);
    struct attempt attempt = {.file = file_of(memory, &written)};
    for (size_t i = 0; i < attempt.file.size * COUNT_OF(changes); i++) {
        uint8_t *byte = (uint8_t *)attempt.file.data + i / COUNT_OF(changes);
        *byte ^= changes[i % COUNT_OF(changes)];
        assert_true(memory_guard(&attempt.memory, read_and_link, &attempt));
        memory_release(&attempt.memory);
        *byte ^= changes[i % COUNT_OF(changes)];
    }
    assert_true(attempt.linked > 1000 && attempt.refused > 1000);
}

static void errors_name_the_damaged_part(struct memory *memory)
{
    static const struct {
        const char *section;
        bool in_header;
        size_t offset;
        const char *message;
    } cases[] = {
        {".data", true, offsetof(Elf64_Shdr, sh_size), "section 5 (.data) runs past the end of the file"},
        {".data", true, offsetof(Elf64_Shdr, sh_name), "the name of section 5 lies outside"},
        {".data", true, offsetof(Elf64_Shdr, sh_addralign), "section 5 (.data) has the alignment 30583"},
        {".symtab", false, sizeof(Elf64_Sym), "the name of symbol 1 of section 9 (.symtab) lies outside"},
        {".symtab", false, sizeof(Elf64_Sym) + 6, "symbol 1 of section 9 (.symtab) is in section 30583"},
        {".rela.data", false, 0, "relocation 0 of .rela.data lies outside .data"},
        {".rela.data", false, 8, "relocation 0 of .rela.data has the unknown type 30583"},
        {".rela.data", false, 12, "relocation 0 of section 6 (.rela.data) names symbol 30583"},
        {".group", false, 4, "the group in section 2 lists section 30583"},
    };
    const struct object written = sample(memory, OS_ABI_HSA);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct slice file = file_of(memory, &written);
        struct last_error last = {""};
        struct diagnostics diagnostics = {.deliver = remember, .context = &last};
        struct elf_file elf;
        assert_true(elf_open(&elf, memory, &diagnostics, "k.o", file));
        const struct elf_section *section = elf_section_named(&elf, cases[i].section);
        const size_t header =
            load64(file.data + offsetof(Elf64_Ehdr, e_shoff)) + (size_t)(section - elf.sections) * sizeof(Elf64_Shdr);
        store16((char *)file.data + (cases[i].in_header ? header : section->offset) + cases[i].offset, 30583);
        struct object read;
        assert_false(read_file(memory, file, &diagnostics, &read));
        last.message[strlen(cases[i].message)] = 0;
        assert_string_equal(last.message, cases[i].message);
    }
}

static void names_that_share_one_long_string_are_refused(struct memory *memory)
{
    enum { LENGTH = 100000 };
    struct object written = sample(memory, OS_ABI_HSA);
    const char *name = memset(memory_alloc(memory, LENGTH, 1), 'x', LENGTH);
    for (size_t i = 0; i < 200; i++)
        object_add_symbol(&written, (struct slice){name, LENGTH - i});
    struct last_error last = {""};
    struct object read;
    assert_false(read_file(memory, file_of(memory, &written), &(struct diagnostics){remember, &last, 0}, &read));
    assert_non_null(strstr(last.message, "overlaps other names"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(an_object_comes_back_with_either_kind_of_addend),
        MEMORY_TEST(more_sections_than_the_header_can_count),
        MEMORY_TEST(every_cut_is_reported),
        MEMORY_TEST(any_changed_byte_gives_a_link_or_an_error),
        MEMORY_TEST(errors_name_the_damaged_part),
        MEMORY_TEST(names_that_share_one_long_string_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
