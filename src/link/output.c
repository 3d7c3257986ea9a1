// The file: its headers, the sections' chunks, and the tables that only tools read.
#include "link/state.h"

#include "base/bytes.h"
#include "object/elf/output.h"

enum { UNLOADED_TABLES = 3 };

struct symbol_table {
    struct buffer entries, names;
};

void link_write_section(const struct output_section *section, struct image *out)
{
    if (section->type == SHT_NOBITS || !section->size)
        return;
    for (size_t i = 0; i < section->chunks.count; i++) {
        const struct chunk *chunk = section->chunks.items[i];
        image_pad_to(out, section->offset + chunk->offset);
        if (chunk->data)
            image_append(out, chunk->data, chunk->size);
    }
    image_pad_to(out, section->offset + section->size);
}

static void list_entry(struct symbol_table *table, struct slice name, Elf64_Sym entry)
{
    entry.st_name = elf_add_string(&table->names, name);
    buffer_append(&table->entries, &entry, sizeof entry);
}

static void list_symbol(struct symbol_table *table, const struct link_symbol *symbol)
{
    if (!symbol->chunk || symbol->chunk->output)
        list_entry(table, symbol->chosen->name, symbol_entry(symbol));
}

// An input's local symbols, and the hidden ones that it defines, which the link has made local.
static void list_local_symbols(struct symbol_table *table, const struct link_input *input)
{
    for (size_t i = 0; i < input->object->symbols.count; i++) {
        const struct link_symbol *symbol = input->symbols[i];
        // The assembler keeps a temporary label only so that its piece can be merged.
        const bool was_for_merging =
            symbol->chunk && symbol->chunk->merged_into && slice_starts_with(symbol->chosen->name, ".L");
        if (symbol->binding == STB_LOCAL && symbol->defined && symbol->chosen->type != STT_SECTION && !was_for_merging)
            list_symbol(table, symbol);
    }
    for (size_t i = 0; i < input->object->symbols.count; i++) {
        const struct link_symbol *symbol = input->symbols[i];
        if (symbol->binding != STB_LOCAL && symbol_output_binding(symbol) == STB_LOCAL && symbol->input &&
            symbol->chosen == input->object->symbols.items[i])
            list_symbol(table, symbol);
    }
}

// Returns the index of the first symbol that is not local.
static uint32_t list_symbols(const struct linker *linker, struct symbol_table *table)
{
    list_entry(table, SLICE(""), (Elf64_Sym){0});
    for (size_t i = 0; i < linker->input_count; i++)
        list_local_symbols(table, &linker->inputs[i]);
    for (size_t i = 0; i < linker->globals.count; i++)
        if (!linker->globals.items[i]->input && symbol_output_binding(linker->globals.items[i]) == STB_LOCAL)
            list_symbol(table, linker->globals.items[i]);
    list_entry(table, SLICE("_DYNAMIC"),
               (Elf64_Sym){.st_other = STV_HIDDEN,
                           .st_shndx = (uint16_t)linker->dynamic->output->index,
                           .st_value = linker->dynamic->output->address});
    const size_t local_count = table->entries.size / sizeof(Elf64_Sym);
    for (size_t i = 0; i < linker->globals.count; i++)
        if (symbol_output_binding(linker->globals.items[i]) != STB_LOCAL)
            list_symbol(table, linker->globals.items[i]);
    return (uint32_t)local_count;
}

static void append_table(struct image *out, Elf64_Shdr *header, const struct buffer *contents)
{
    image_pad_to(out, align_up(out->size, header->sh_addralign));
    header->sh_offset = out->size;
    header->sh_size = contents->size;
    image_append(out, contents->data, contents->size);
}

static void write_section_table(const struct linker *linker, Elf64_Ehdr *file_header, struct image *out)
{
    const size_t count = linker->sections.count + 1;
    Elf64_Shdr *headers = MEMORY_ARRAY(linker->memory, Elf64_Shdr, count + UNLOADED_TABLES);
    struct buffer names = {.memory = linker->memory};
    for (size_t i = 1; i < count; i++) {
        const struct output_section *section = linker->sections.items[i - 1];
        headers[i] = (Elf64_Shdr){.sh_name = elf_add_string(&names, section->name),
                                  .sh_type = section->type,
                                  .sh_flags = section->flags,
                                  .sh_addr = section->address,
                                  .sh_offset = section->offset,
                                  .sh_size = section->size,
                                  .sh_link = section->link ? section->link->index : 0,
                                  .sh_info = section->info,
                                  .sh_addralign = section->alignment,
                                  .sh_entsize = section->entry_size};
    }
    struct symbol_table symbols = {.entries.memory = linker->memory, .names.memory = linker->memory};
    headers[count] = (Elf64_Shdr){.sh_name = elf_add_string(&names, SLICE(".symtab")),
                                  .sh_type = SHT_SYMTAB,
                                  .sh_link = (uint32_t)count + 2,
                                  .sh_info = list_symbols(linker, &symbols),
                                  .sh_addralign = 8,
                                  .sh_entsize = sizeof(Elf64_Sym)};
    headers[count + 1] = headers[count + 2] = (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1};
    headers[count + 1].sh_name = elf_add_string(&names, SLICE(".shstrtab"));
    headers[count + 2].sh_name = elf_add_string(&names, SLICE(".strtab"));
    append_table(out, &headers[count], &symbols.entries);
    append_table(out, &headers[count + 1], &names);
    append_table(out, &headers[count + 2], &symbols.names);
    elf_append_section_table(out, file_header, headers, count + UNLOADED_TABLES, count + 1);
}

void link_write(struct linker *linker, struct image *out)
{
    if (linker->sections.count >= SHN_LORESERVE || linker->segments.count >= PN_XNUM) {
        link_report(linker, SEVERITY_ERROR, NULL, NULL, "the output would have %zu sections; a loader reads %d at most",
                    linker->sections.count, SHN_LORESERVE - 1);
        return;
    }
    const struct link_symbol *start = name_map_get(&linker->globals_by_name, SLICE("_start"));
    Elf64_Ehdr *header = MEMORY_NEW(linker->memory, Elf64_Ehdr);
    *header = elf_header(linker->identity, ET_DYN);
    header->e_entry = start ? symbol_entry(start).st_value : 0;
    header->e_phoff = sizeof *header;
    header->e_phentsize = sizeof(Elf64_Phdr);
    header->e_phnum = (uint16_t)linker->segments.count;
    image_append(out, header, sizeof *header);
    for (size_t i = 0; i < linker->segments.count; i++)
        image_append(out, &linker->segments.items[i]->header, sizeof(Elf64_Phdr));
    for (size_t i = 0; i < linker->sections.count; i++)
        link_write_section(linker->sections.items[i], out);
    write_section_table(linker, header, out);
}
