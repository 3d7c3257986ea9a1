// The parts of a source that hold no bytes: the target, the sections' headers, and what is said about symbols.
#include "dis/source/parts.h"

#include "base/digits.h"
#include "base/escape.h"

#include <inttypes.h>

static void write_directive(struct stream *out, const char *directive, struct slice name)
{
    buffer_append_text(&out->text, directive);
    buffer_append_slice(&out->text, name);
    buffer_append_char(&out->text, '\n');
    stream_flush_if_full(out);
}

static void declare(const struct source *source, struct stream *out, const struct object_symbol *symbol)
{
    static const char visibilities[][13] = {"", "\t.internal ", "\t.hidden ", "\t.protected "};
    const struct slice name = source->names[symbol->ordinal];
    if (symbol->binding != STB_LOCAL)
        write_directive(out, symbol->binding == STB_WEAK ? "\t.weak " : "\t.globl ", name);
    if (symbol->visibility && source->made_by_descriptor[symbol->ordinal] != MAKES_VISIBILITY)
        write_directive(out, visibilities[symbol->visibility & 3], name);
}

void write_unused_sources(const struct source *source, struct buffer *out)
{
    if (source->zeroes_unused_sources)
        buffer_append_text(out, source->options->llvm_syntax
                                    ? "\t; Unused source fields are 0, as LLVM 22 leaves them and LLVM 23 does not.\n"
                                    : "\t.wavesmith_attributes \"+zero-unused-sources\"\n");
}

// The symbols are declared together because their order here is their order in the loader's tables.
void write_prologue(const struct source *source, struct stream *out)
{
    const struct object *object = &source->code.object;
    char id[TARGET_ID_CAPACITY];
    if (identity_version(object->identity))
        buffer_printf(&out->text, "\t.amdhsa_code_object_version %u\n", identity_version(object->identity));
    buffer_printf(&out->text, "\t.amdgcn_target \"%s--%s\"\n", triple_name(object->identity.os_abi),
                  target_id(&source->code.target, id));
    write_unused_sources(source, &out->text);
    if (source->options->attributes.size && !source->options->llvm_syntax) {
        buffer_append_text(&out->text, "\t.wavesmith_attributes ");
        append_quoted(&out->text, source->options->attributes);
        buffer_append_char(&out->text, '\n');
    }
    buffer_append_char(&out->text, '\n');
    for (size_t i = 0; i < object->symbols.count; i++)
        if (source->names[i].size)
            declare(source, out, object->symbols.items[i]);
}

static void define_outside_sections(const struct source *source, struct buffer *out, const struct object_symbol *symbol)
{
    const struct slice name = source->names[symbol->ordinal];
    if (symbol->place == SYMBOL_COMMON) {
        buffer_printf(out, "\t.comm %.*s, %" PRIu64 ", %d\n", SLICE_ARGS(name), symbol->size,
                      __builtin_ctzll(symbol->value));
    } else if (symbol->place == SYMBOL_LDS) {
        buffer_printf(out, "\t.amdgpu_lds %.*s, %" PRIu64 ", %" PRIu64 "\n", SLICE_ARGS(name), symbol->size,
                      symbol->value);
    } else {
        write_symbol_type(out, source, symbol);
        if (symbol->place == SYMBOL_UNDEFINED)
            return;
        buffer_append_text(out, "\t.set ");
        buffer_append_slice(out, name);
        buffer_append_text(out, ", ");
        if (symbol->section)
            append_label(out, source, "_", (struct place){symbol->section, 0});
        if (symbol->section)
            append_addend(out, (int64_t)symbol->value);
        else
            buffer_commit(out, put_signed(buffer_reserve(out, DIGITS_CAPACITY), (int64_t)symbol->value));
        buffer_append_char(out, '\n');
    }
}

void write_epilogue(const struct source *source, struct stream *out)
{
    const struct object *object = &source->code.object;
    for (size_t i = 0; i < object->symbols.count; i++) {
        if (source->names[i].size && !lies_in_section(object->symbols.items[i]))
            define_outside_sections(source, &out->text, object->symbols.items[i]);
        stream_flush_if_full(out);
    }
    if (elf_section_of_type(source->elf, SECTION_TYPE_ADDRSIG))
        buffer_append_text(&out->text, "\t.addrsig\n");
    for (size_t i = 0; i < object->significant_symbols.count; i++)
        if (source->names[object->significant_symbols.items[i]->ordinal].size)
            write_directive(out, "\t.addrsig_sym ", source->names[object->significant_symbols.items[i]->ordinal]);
}

static void write_section_flags(struct buffer *out, const struct object_section *section)
{
    static const struct {
        uint64_t flag;
        char letter;
    } letters[] = {{SHF_ALLOC, 'a'},   {SHF_EXCLUDE, 'e'}, {SHF_EXECINSTR, 'x'}, {SHF_WRITE, 'w'},
                   {SHF_STRINGS, 'S'}, {SHF_TLS, 'T'},     {SHF_GNU_RETAIN, 'R'}};
    buffer_append_text(out, ",\"");
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        buffer_fill(out, letters[i].letter, !!(section->flags & letters[i].flag));
    buffer_fill(out, 'M', section->flags & SHF_MERGE && section->entry_size);
    buffer_fill(out, 'o', section->linked != NULL);
    buffer_fill(out, 'G', section->group != NULL);
    buffer_append_text(out, "\",");
}

static void write_section_type(struct buffer *out, uint32_t type)
{
    const char *const name = type == SHT_PROGBITS     ? "progbits"
                             : type == SHT_NOBITS     ? "nobits"
                             : type == SHT_NOTE       ? "note"
                             : type == SHT_INIT_ARRAY ? "init_array"
                             : type == SHT_FINI_ARRAY ? "fini_array"
                                                      : NULL;
    if (name)
        buffer_printf(out, "@%s", name);
    else
        buffer_printf(out, "@0x%" PRIx32, type);
}

static void write_section_directive(struct buffer *out, const struct source *source,
                                    const struct object_section *section)
{
    buffer_append_text(out, "\t.section ");
    append_name(out, section->name);
    write_section_flags(out, section);
    write_section_type(out, section->type);
    if (section->flags & SHF_MERGE && section->entry_size)
        buffer_printf(out, ",%" PRIu64, section->entry_size);
    if (section->linked) {
        buffer_append_char(out, ',');
        if (source->sections[section->linked->ordinal].is_left_out)
            buffer_append_char(out, '0');
        else
            append_label(out, source, "_", (struct place){section->linked, 0});
    }
    if (section->group) {
        buffer_append_char(out, ',');
        const bool is_named = section->group->name.size || !section->group->section;
        append_name(out, is_named ? section->group->name : section->group->section->name);
        buffer_append_text(out, section->comdat ? ",comdat" : "");
    }
    if (source->sections[section->ordinal].shares_name)
        buffer_printf(out, ",unique,%" PRIu32, section->ordinal);
    buffer_append_char(out, '\n');
}

// A linked section has the flags of all that went into it. Its own bytes must not be merged again, so an empty section
// of the same name brings those flags.
static void write_merge_flags(struct buffer *out, const struct source *source, const struct object_section *section)
{
    if (!source->code.is_linked || !slice_is(section->name, ".rodata") ||
        source->sections[section->ordinal].shares_name)
        return;
    const uint64_t flags = elf_section_named(source->elf, ".rodata")->flags;
    if (flags & SHF_MERGE)
        buffer_printf(out, "\t.section .rodata.merged,\"aM%s\",@progbits,1 ; empty: it only gives .rodata its flags\n",
                      flags & SHF_STRINGS ? "S" : "");
}

void write_section_start(struct buffer *out, const struct source *source, const struct object_section *section)
{
    buffer_append_char(out, '\n');
    write_merge_flags(out, source, section);
    if (slice_is(section->name, ".text") && !section->group && !source->sections[section->ordinal].shares_name)
        buffer_append_text(out, "\t.text\n");
    else
        write_section_directive(out, source, section);
    if (section->alignment > 1)
        buffer_printf(out, "\t.p2align %d\n", __builtin_ctzll(section->alignment));
}
