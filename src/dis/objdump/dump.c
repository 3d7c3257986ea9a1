// The tables of a listing: sections, symbols, relocations and contents.
#include "dis/objdump/source_lines.h"

#include "base/demangle.h"
#include "base/escape.h"
#include "dis/hex.h"
#include "object/elf/relocation.h"

#include <inttypes.h>

enum { NARROWEST_NAME_COLUMN = 13, WIDEST_NAME_COLUMN = 4096, BYTES_IN_A_ROW = 16 };

bool name_list_has(struct name_list list, struct slice name)
{
    for (size_t i = 0; i < list.count; i++)
        if (slice_equal(list.names[i], name))
            return true;
    return false;
}

static bool is_chosen(const struct dump *dump, const struct elf_section *section)
{
    return !dump->options->sections.count || name_list_has(dump->options->sections, section->name);
}

// Unlike the code, the tables include the stop address.
static bool is_in_range(const struct dump *dump, uint64_t address)
{
    return address >= dump->options->start_address && address <= dump->options->stop_address;
}

static const char *section_kind(const struct elf_section *section)
{
    const bool is_code = section->flags & SHF_EXECINSTR;
    if (section->type == SHT_NOBITS && section->flags & (SHF_ALLOC | SHF_WRITE))
        return is_code ? "TEXT, BSS" : "BSS";
    if (is_code)
        return "TEXT";
    if (section->flags & SHF_ALLOC)
        return "DATA";
    const bool is_debug = slice_starts_with(section->name, ".debug") || slice_starts_with(section->name, ".zdebug") ||
                          slice_is(section->name, ".gdb_index");
    return is_debug ? "DEBUG" : "";
}

// The address that the section is loaded from, which only a linker script makes differ from its own.
static uint64_t load_address(const struct elf_file *elf, const struct elf_section *section)
{
    for (const Elf64_Phdr *segment = elf->segments; segment && segment < elf->segments + elf->segment_count; segment++)
        if (segment->p_type == PT_LOAD && section->flags & SHF_ALLOC &&
            section->address - segment->p_vaddr < segment->p_memsz)
            return section->address - segment->p_vaddr + segment->p_paddr;
    return section->address;
}

static void dump_section_headers(const struct dump *dump)
{
    const struct elf_file *elf = dump->elf;
    struct buffer *out = &dump->job->out->text;
    size_t width = NARROWEST_NAME_COLUMN;
    bool loads_elsewhere = false;
    for (size_t i = 0; i < elf->segment_count; i++)
        loads_elsewhere |= elf->segments[i].p_type == PT_LOAD && elf->segments[i].p_paddr != elf->segments[i].p_vaddr;
    for (size_t i = 0; i < elf->section_count; i++)
        if (is_chosen(dump, &elf->sections[i]) && elf->sections[i].name.size > width)
            width = elf->sections[i].name.size < WIDEST_NAME_COLUMN ? elf->sections[i].name.size : WIDEST_NAME_COLUMN;
    buffer_printf(out, "\nSections:\nIdx %-*s Size     VMA              %sType\n", (int)width, "Name",
                  loads_elsewhere ? "LMA              " : "");
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct elf_section *section = &elf->sections[i];
        if (!is_chosen(dump, section))
            continue;
        buffer_printf(out, "%3zu ", i);
        append_printable(out, section->name);
        buffer_fill(out, ' ', width > section->name.size ? width - section->name.size : 0);
        buffer_printf(out, " %08" PRIx64 " %016" PRIx64, section->size, section->address);
        if (loads_elsewhere)
            buffer_printf(out, " %016" PRIx64, load_address(elf, section));
        buffer_printf(out, " %s\n", section_kind(section));
        stream_flush_if_full(dump->job->out);
    }
}

void append_symbol_name(struct buffer *out, const struct dump *dump, const struct elf_symbol *symbol)
{
    if (symbol->type == STT_SECTION && symbol->section)
        append_printable(out, symbol->section->name);
    else if (!dump->options->demangle || !append_demangled(out, symbol->name))
        append_printable(out, symbol->name);
}

static char scope_letter(const struct elf_symbol *symbol)
{
    if (symbol->binding == STB_GNU_UNIQUE)
        return 'u';
    if (symbol->binding == STB_WEAK || !(symbol->section || symbol->special_index == SHN_ABS))
        return ' ';
    return symbol->binding == STB_LOCAL ? 'l' : 'g';
}

// LLVM takes a version 2 kernel for the GNU indirect function that has the same number.
static const char *type_letters(const struct elf_symbol *symbol)
{
    switch (symbol->type) {
    case SYMBOL_TYPE_HSA_KERNEL:
        return "i  ";
    case STT_SECTION:
        return " d ";
    case STT_FILE:
        return " df";
    case STT_FUNC:
        return "  F";
    case STT_OBJECT:
    case STT_COMMON:
        return "  O";
    default:
        return "   ";
    }
}

static void dump_symbol(const struct dump *dump, const struct elf_symbol *symbol)
{
    static const char visibilities[][12] = {"", " .internal", " .hidden", " .protected"};
    struct buffer *out = &dump->job->out->text;
    const bool is_common = !symbol->section && symbol->special_index == SHN_COMMON;
    const bool is_undefined = !symbol->section && symbol->special_index == SHN_UNDEF;
    const uint64_t base = symbol->section && dump->elf->type == ET_REL ? symbol->section->address : 0;
    const uint64_t address = is_common ? symbol->size : is_undefined ? 0 : base + symbol->value;
    if (!is_in_range(dump, address))
        return;
    buffer_printf(out, "%016" PRIx64 " %c%c  %s ", address, scope_letter(symbol),
                  symbol->binding == STB_WEAK ? 'w' : ' ', type_letters(symbol));
    if (symbol->section)
        append_printable(out, symbol->section->name);
    else
        buffer_append_text(out, symbol->special_index == SHN_ABS ? "*ABS*" : is_common ? "*COM*" : "*UND*");
    buffer_printf(out, "\t%016" PRIx64 "%s ", is_common ? symbol->value : symbol->size,
                  visibilities[symbol->visibility & 3]);
    append_symbol_name(out, dump, symbol);
    buffer_append_char(out, '\n');
    stream_flush_if_full(dump->job->out);
}

const char *relocation_type_name(uint32_t type)
{
    return relocation_kind(type) ? relocation_kind(type)->name : "Unknown";
}

void append_relocation_value(struct buffer *out, const struct dump *dump, const struct elf_relocation *relocation)
{
    if (relocation->symbol)
        append_symbol_name(out, dump, &dump->symbols.items[relocation->symbol]);
    else
        buffer_append_text(out, "*ABS*");
    const uint64_t addend = (uint64_t)relocation->addend;
    if (addend)
        buffer_printf(out, "%c0x%" PRIx64, relocation->addend < 0 ? '-' : '+',
                      relocation->addend < 0 ? -addend : addend);
}

// Dynamic relocations are not listed, as in LLVM.
static bool relocates_section(const struct elf_section *table)
{
    return (table->type == SHT_RELA || table->type == SHT_REL) && table->info && !(table->flags & SHF_ALLOC);
}

static bool read_relocations(struct dump *dump)
{
    const struct elf_file *elf = dump->elf;
    dump->relocations = MEMORY_ARRAY(dump->job->memory, struct section_relocations, elf->section_count);
    for (const struct elf_section *table = elf->sections; table < elf->sections + elf->section_count; table++) {
        struct elf_relocations read;
        if (!relocates_section(table))
            continue;
        if (!elf_read_relocations(elf, table, &read))
            return false;
        for (size_t i = 0; i < read.count; i++) {
            if (read.items[i].symbol && read.items[i].symbol >= dump->symbols.count)
                return elf_error(elf, "the section %.*s does not use the symbol table", SLICE_ARGS(table->name));
            *VECTOR_PUSH(dump->job->memory, dump->relocations[table->info].list) = read.items[i];
        }
    }
    return true;
}

// Here -j chooses among the tables, not among the sections that they apply to.
static void dump_relocations(const struct dump *dump)
{
    const struct elf_file *elf = dump->elf;
    struct buffer *out = &dump->job->out->text;
    bool *listed = MEMORY_ARRAY(dump->job->memory, bool, elf->section_count);
    for (const struct elf_section *table = elf->sections; table < elf->sections + elf->section_count; table++) {
        if (!relocates_section(table) || !is_chosen(dump, table) || listed[table->info])
            continue;
        listed[table->info] = true;
        buffer_append_text(out, "\nRELOCATION RECORDS FOR [");
        append_printable(out, elf->sections[table->info].name);
        buffer_append_text(out, "]:\nOFFSET           TYPE                     VALUE\n");
        for (size_t i = 0; i < dump->relocations[table->info].list.count; i++) {
            const struct elf_relocation *relocation = &dump->relocations[table->info].list.items[i];
            if (!is_in_range(dump, relocation->offset))
                continue;
            buffer_printf(out, "%016" PRIx64 " %-24s ", relocation->offset, relocation_type_name(relocation->type));
            append_relocation_value(out, dump, relocation);
            buffer_append_char(out, '\n');
            stream_flush_if_full(dump->job->out);
        }
    }
}

static void dump_row(struct buffer *out, uint64_t address, struct slice bytes)
{
    enum { HEX_COLUMNS = 2 * BYTES_IN_A_ROW + BYTES_IN_A_ROW / 4 + 2 };
    buffer_printf(out, " %04" PRIx64, address);
    char *const row = memset(buffer_reserve(out, HEX_COLUMNS + BYTES_IN_A_ROW + 1), ' ', HEX_COLUMNS);
    char *letters = row + HEX_COLUMNS;
    for (size_t i = 0; i < bytes.size; i++) {
        put_hex2(row + 1 + 2 * i + i / 4, (uint8_t)bytes.data[i]);
        *letters++ = byte_as_letter((uint8_t)bytes.data[i]);
    }
    buffer_commit(out, PUT_TEXT(letters, "\n"));
}

static void dump_contents(const struct dump *dump, const struct elf_section *section)
{
    struct stream *out = dump->job->out;
    buffer_append_text(&out->text, "Contents of section ");
    append_printable(&out->text, section->name);
    buffer_append_text(&out->text, ":\n");
    if (section->type == SHT_NOBITS)
        buffer_printf(&out->text, "<skipping contents of bss section at [%04" PRIx64 ", %04" PRIx64 ")>\n",
                      section->address, section->address + section->size);
    for (size_t at = 0; at < section->contents.size && !out->failed; at += BYTES_IN_A_ROW) {
        const size_t left = section->contents.size - at;
        dump_row(&out->text, section->address + at,
                 (struct slice){section->contents.data + at, left < BYTES_IN_A_ROW ? left : BYTES_IN_A_ROW});
        stream_flush_if_full(out);
    }
}

// The sections of a relocatable file have no addresses yet.
static void check_range(const struct dump *dump)
{
    const struct elf_file *elf = dump->elf;
    const struct dump_options *options = dump->options;
    bool overlaps = elf->type == ET_REL || (!options->start_address && options->stop_address == UINT64_MAX);
    for (const struct elf_section *section = elf->sections; section < elf->sections + elf->section_count; section++)
        overlaps |= section->flags & SHF_ALLOC && section->address < options->stop_address &&
                    section->address + section->size > options->start_address;
    if (!overlaps)
        diagnostics_report(dump->job->diagnostics, SEVERITY_WARNING, elf->name,
                           "no section overlaps the range [0x%" PRIx64 ",0x%" PRIx64 ")", options->start_address,
                           options->stop_address);
}

bool dump_file(const struct job *job, const struct elf_file *elf, const struct dump_options *options)
{
    struct dump dump = {.job = job, .elf = elf, .options = options};
    if (!elf_read_symbols(elf, elf_section_of_type(elf, SHT_SYMTAB), &dump.symbols) ||
        (options->relocations && elf->section_count && !read_relocations(&dump)))
        return false;
    struct buffer *out = &job->out->text;
    buffer_append_char(out, '\n');
    append_printable(out, slice_of(elf->name));
    buffer_append_text(out, ":\tfile format elf64-amdgpu\n");
    check_range(&dump);
    if (options->section_headers)
        dump_section_headers(&dump);
    if (options->symbols)
        buffer_append_text(out, "\nSYMBOL TABLE:\n");
    for (size_t i = 1; options->symbols && i < dump.symbols.count; i++)
        dump_symbol(&dump, &dump.symbols.items[i]);
    if (dump.relocations && !options->code)
        dump_relocations(&dump);
    for (size_t i = 1; options->contents && i < elf->section_count; i++)
        if (elf->sections[i].size && is_chosen(&dump, &elf->sections[i]))
            dump_contents(&dump, &elf->sections[i]);
    if ((options->line_numbers || options->source_text) && !(dump.source_lines = source_lines_read(&dump)))
        return false;
    return !options->code || dump_code(&dump);
}
