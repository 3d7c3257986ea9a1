// The tables that the loader reads: symbols and their two hash tables, relocations, the GOT and .dynamic.
#include "link/state.h"

#include "base/bytes.h"
#include "object/elf/output.h"

#include <stdlib.h>

enum { WORD = 8, BLOOM_BITS_PER_SYMBOL = 12, BLOOM_SHIFT = 26, SYMBOLS_PER_BUCKET = 4, GNU_HASH_HEADER = 16 };

static uint32_t gnu_hash(struct slice name)
{
    uint32_t hash = 5381;
    for (size_t i = 0; i < name.size; i++)
        hash = 33 * hash + (unsigned char)name.data[i];
    return hash;
}

static uint32_t system_v_hash(struct slice name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.size; i++) {
        hash = (hash << 4) + (unsigned char)name.data[i];
        hash ^= hash >> 24 & 0xf0;
    }
    return hash & 0x0fffffff;
}

// A table's bytes are the linker's own.
static char *bytes_of(const struct chunk *table)
{
    return (char *)table->data;
}

static bool is_exported(const struct link_symbol *symbol)
{
    return symbol_output_binding(symbol) != STB_LOCAL;
}

static size_t count_undefined(const struct linker *linker)
{
    size_t count = 0;
    for (size_t i = 0; i < linker->dynamic_symbols.count; i++)
        count += !linker->dynamic_symbols.items[i]->defined;
    return count;
}

// Undefined symbols come first, and the others in the order of their buckets in .gnu.hash.
static void order_symbols(struct linker *linker)
{
    const size_t count = linker->dynamic_symbols.count;
    uint32_t *next = MEMORY_ARRAY(linker->memory, uint32_t, linker->gnu_hash_buckets + 2);
    struct link_symbol **ordered = MEMORY_ARRAY(linker->memory, struct link_symbol *, count);
    for (size_t i = 0; i < count; i++) {
        struct link_symbol *symbol = linker->dynamic_symbols.items[i];
        symbol->dynamic_index = symbol->defined ? 1 + gnu_hash(symbol->chosen->name) % linker->gnu_hash_buckets : 0;
        next[symbol->dynamic_index + 1]++;
    }
    for (size_t bucket = 0; bucket < linker->gnu_hash_buckets; bucket++)
        next[bucket + 1] += next[bucket];
    for (size_t i = 0; i < count; i++) {
        struct link_symbol *symbol = linker->dynamic_symbols.items[i];
        const uint32_t place = next[symbol->dynamic_index]++;
        ordered[place] = symbol;
        symbol->dynamic_index = place + 1;
    }
    for (size_t i = 0; i < count; i++)
        linker->dynamic_symbols.items[i] = ordered[i];
}

static void make_gnu_hash(struct linker *linker)
{
    const size_t hashed = linker->dynamic_symbols.count - count_undefined(linker);
    linker->gnu_hash_buckets = hashed < SYMBOLS_PER_BUCKET ? 1 : (uint32_t)(hashed / SYMBOLS_PER_BUCKET);
    linker->gnu_hash_words = 1;
    while (linker->gnu_hash_words <= hashed * BLOOM_BITS_PER_SYMBOL / 64)
        linker->gnu_hash_words *= 2;
    linker->gnu_hash_shift = BLOOM_SHIFT;
    if (linker->layout->gnu_hash_buckets) {
        linker->gnu_hash_buckets = linker->layout->gnu_hash_buckets;
        linker->gnu_hash_words = linker->layout->gnu_hash_words;
        linker->gnu_hash_shift = linker->layout->gnu_hash_shift;
    }
    order_symbols(linker);
    linker->gnu_hash =
        link_add_table(linker, SLICE(".gnu.hash"), SHT_GNU_HASH, SHF_ALLOC, WORD,
                       GNU_HASH_HEADER + WORD * linker->gnu_hash_words + 4 * (linker->gnu_hash_buckets + hashed));
    linker->gnu_hash->output->link = linker->dynsym->output;
}

static void make_hash(struct linker *linker)
{
    const size_t count = linker->dynamic_symbols.count + 1;
    linker->hash_buckets = linker->layout->hash_buckets ? linker->layout->hash_buckets : (uint32_t)count;
    linker->hash =
        link_add_table(linker, SLICE(".hash"), SHT_HASH, SHF_ALLOC, 4, 4 * (2 + linker->hash_buckets + count));
    linker->hash->output->link = linker->dynsym->output;
    linker->hash->output->entry_size = 4;
}

static void make_symbol_tables(struct linker *linker)
{
    struct buffer names = {.memory = linker->memory};
    elf_add_string(&names, SLICE(""));
    for (size_t i = 0; i < linker->globals.count; i++) {
        struct link_symbol *symbol = linker->globals.items[i];
        if (is_exported(symbol)) {
            *VECTOR_PUSH(linker->memory, linker->dynamic_symbols) = symbol;
            symbol->dynamic_index = (uint32_t)linker->dynamic_symbols.count;
            symbol->dynamic_name = elf_add_string(&names, symbol->chosen->name);
        }
    }
    linker->stated_texts = names.size;
    for (size_t i = 0; i < linker->layout->dynamic.count; i++)
        elf_add_string(&names, linker->layout->dynamic.items[i].text);

    const size_t count = linker->dynamic_symbols.count + 1;
    linker->dynsym = link_add_table(linker, SLICE(".dynsym"), SHT_DYNSYM, SHF_ALLOC, WORD, count * sizeof(Elf64_Sym));
    if (link_layout_allows(linker, SLICE(".gnu.hash")))
        make_gnu_hash(linker);
    if (link_layout_allows(linker, SLICE(".hash")))
        make_hash(linker);
    linker->dynstr = link_add_table(linker, SLICE(".dynstr"), SHT_STRTAB, SHF_ALLOC, 1, names.size);
    memcpy(bytes_of(linker->dynstr), names.data, names.size);
    linker->dynsym->output->link = linker->dynstr->output;
    linker->dynsym->output->info = 1;
    linker->dynsym->output->entry_size = sizeof(Elf64_Sym);
}

static void add_entry(struct linker *linker, int64_t tag)
{
    *VECTOR_PUSH(linker->memory, linker->dynamic_entries) = (Elf64_Dyn){.d_tag = tag};
}

static size_t count_relative(const struct linker *linker)
{
    size_t count = 0;
    for (size_t i = 0; i < linker->dynamic_relocations.count; i++)
        count += !symbol_is_preemptible(linker->dynamic_relocations.items[i].symbol);
    return count;
}

static const struct output_section *array_section(const struct linker *linker, int64_t tag)
{
    const bool constructs = tag == DT_INIT_ARRAY || tag == DT_INIT_ARRAYSZ;
    return name_map_get(&linker->sections_by_name, constructs ? SLICE(".init_array") : SLICE(".fini_array"));
}

static void list_entries(struct linker *linker)
{
    static const int64_t always[] = {DT_SYMTAB, DT_SYMENT, DT_STRTAB, DT_STRSZ};
    static const int64_t arrays[] = {DT_INIT_ARRAY, DT_INIT_ARRAYSZ, DT_FINI_ARRAY, DT_FINI_ARRAYSZ};
    if (linker->dynamic_relocations.count) {
        add_entry(linker, DT_RELA);
        add_entry(linker, DT_RELASZ);
        add_entry(linker, DT_RELAENT);
    }
    if (count_relative(linker))
        add_entry(linker, DT_RELACOUNT);
    for (size_t i = 0; i < COUNT_OF(always); i++)
        add_entry(linker, always[i]);
    if (linker->gnu_hash)
        add_entry(linker, DT_GNU_HASH);
    if (linker->hash)
        add_entry(linker, DT_HASH);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (array_section(linker, arrays[i]))
            add_entry(linker, arrays[i]);
    add_entry(linker, DT_NULL);
    if (linker->layout->dynamic.count)
        link_state_entries(linker);
}

static void make_got(struct linker *linker)
{
    linker->got = link_add_table(linker, SLICE(".got"), SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, WORD,
                                 WORD * linker->got_symbols.count);
    for (size_t i = 0; i < linker->got_symbols.count; i++) {
        const struct link_symbol *symbol = linker->got_symbols.items[i];
        if (symbol->chunk || symbol_is_preemptible(symbol))
            *VECTOR_PUSH(linker->memory, linker->dynamic_relocations) =
                (struct dynamic_relocation){linker->got, WORD * i, symbol, 0};
        else
            store64(bytes_of(linker->got) + WORD * i, symbol->value);
    }
}

void link_make_tables(struct linker *linker)
{
    make_symbol_tables(linker);
    // .dynamic stands before the GOT, but its size depends on it.
    linker->dynamic = link_add_table(linker, SLICE(".dynamic"), SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, WORD, 0);
    if (linker->got_symbols.count)
        make_got(linker);
    if (linker->dynamic_relocations.count) {
        linker->rela_dyn = link_add_table(linker, SLICE(".rela.dyn"), SHT_RELA, SHF_ALLOC, WORD,
                                          linker->dynamic_relocations.count * sizeof(Elf64_Rela));
        linker->rela_dyn->output->link = linker->dynsym->output;
        linker->rela_dyn->output->entry_size = sizeof(Elf64_Rela);
    }
    list_entries(linker);
    linker->dynamic->data = (const char *)linker->dynamic_entries.items;
    linker->dynamic->size = linker->dynamic->output->size = linker->dynamic_entries.count * sizeof(Elf64_Dyn);
    linker->dynamic->output->link = linker->dynstr->output;
    linker->dynamic->output->entry_size = sizeof(Elf64_Dyn);
}

static void fill_gnu_hash(const struct linker *linker)
{
    const size_t first = count_undefined(linker);
    const uint32_t header[] = {linker->gnu_hash_buckets, (uint32_t)first + 1, linker->gnu_hash_words,
                               linker->gnu_hash_shift};
    char *const bloom = (char *)memcpy(bytes_of(linker->gnu_hash), header, sizeof header) + sizeof header;
    char *const buckets = bloom + WORD * linker->gnu_hash_words;
    char *const chains = buckets + 4 * linker->gnu_hash_buckets;
    // Backwards, so that the last symbol of a bucket is met first, and the first is the one that stays in it.
    for (size_t i = linker->dynamic_symbols.count; i-- > first;) {
        const uint32_t hash = gnu_hash(linker->dynamic_symbols.items[i]->chosen->name);
        char *const word = bloom + WORD * (hash / 64 & (linker->gnu_hash_words - 1));
        char *const bucket = buckets + 4 * (hash % linker->gnu_hash_buckets);
        store64(word, load64(word) | UINT64_C(1) << hash % 64 | UINT64_C(1) << (hash >> linker->gnu_hash_shift) % 64);
        store32(chains + 4 * (i - first), (hash & ~1U) | !load32(bucket));
        store32(bucket, (uint32_t)i + 1);
    }
}

static void fill_hash(const struct linker *linker)
{
    const uint32_t header[] = {linker->hash_buckets, (uint32_t)linker->dynamic_symbols.count + 1};
    char *const buckets = (char *)memcpy(bytes_of(linker->hash), header, sizeof header) + sizeof header;
    char *const chains = buckets + 4 * linker->hash_buckets;
    for (size_t i = 0; i < linker->dynamic_symbols.count; i++) {
        const struct link_symbol *symbol = linker->dynamic_symbols.items[i];
        char *const bucket = buckets + 4 * (system_v_hash(symbol->chosen->name) % linker->hash_buckets);
        store32(chains + 4 * symbol->dynamic_index, load32(bucket));
        store32(bucket, symbol->dynamic_index);
    }
}

// By symbol, which puts the relative ones first, and then by address.
static int compare_relocations(const void *left, const void *right)
{
    const Elf64_Rela *a = left;
    const Elf64_Rela *b = right;
    if (ELF64_R_SYM(a->r_info) != ELF64_R_SYM(b->r_info))
        return ELF64_R_SYM(a->r_info) < ELF64_R_SYM(b->r_info) ? -1 : 1;
    return (a->r_offset > b->r_offset) - (a->r_offset < b->r_offset);
}

static void fill_relocations(const struct linker *linker)
{
    Elf64_Rela *entries = (void *)bytes_of(linker->rela_dyn);
    for (size_t i = 0; i < linker->dynamic_relocations.count; i++) {
        const struct dynamic_relocation *relocation = &linker->dynamic_relocations.items[i];
        const uint64_t place = chunk_address(relocation->chunk, relocation->offset);
        if (symbol_is_preemptible(relocation->symbol))
            entries[i] = (Elf64_Rela){place, ELF64_R_INFO(relocation->symbol->dynamic_index, RELOCATION_ABS64),
                                      relocation->addend};
        else
            entries[i] = (Elf64_Rela){place, RELOCATION_RELATIVE64,
                                      (int64_t)symbol_address(relocation->symbol, relocation->addend)};
        if (linker->layout->stores_addends)
            store64(bytes_of(relocation->chunk) + relocation->offset, (uint64_t)entries[i].r_addend);
    }
    qsort(entries, linker->dynamic_relocations.count, sizeof *entries, compare_relocations);
}

static uint64_t table_address(const struct chunk *table)
{
    return table ? table->output->address : 0;
}

static uint64_t entry_value(const struct linker *linker, Elf64_Dyn entry)
{
    switch (entry.d_tag) {
    case DT_RELA:
        return table_address(linker->rela_dyn);
    case DT_RELASZ:
        return linker->dynamic_relocations.count * sizeof(Elf64_Rela);
    case DT_RELAENT:
        return sizeof(Elf64_Rela);
    case DT_RELACOUNT:
        return count_relative(linker);
    case DT_SYMTAB:
        return table_address(linker->dynsym);
    case DT_SYMENT:
        return sizeof(Elf64_Sym);
    case DT_STRTAB:
        return table_address(linker->dynstr);
    case DT_STRSZ:
        return linker->dynstr->size;
    case DT_GNU_HASH:
        return table_address(linker->gnu_hash);
    case DT_HASH:
        return table_address(linker->hash);
    case DT_INIT_ARRAY:
    case DT_FINI_ARRAY:
        return array_section(linker, entry.d_tag)->address;
    case DT_INIT_ARRAYSZ:
    case DT_FINI_ARRAYSZ:
        return array_section(linker, entry.d_tag)->size;
    default:
        return entry.d_un.d_val;
    }
}

void link_fill_tables(struct linker *linker)
{
    for (size_t i = 0; i < linker->dynamic_symbols.count; i++) {
        const struct link_symbol *symbol = linker->dynamic_symbols.items[i];
        Elf64_Sym entry = symbol_entry(symbol);
        entry.st_name = symbol->dynamic_name;
        memcpy(bytes_of(linker->dynsym) + symbol->dynamic_index * sizeof entry, &entry, sizeof entry);
    }
    if (linker->gnu_hash)
        fill_gnu_hash(linker);
    if (linker->hash)
        fill_hash(linker);
    if (linker->rela_dyn)
        fill_relocations(linker);
    for (size_t i = 0; i < linker->dynamic_entries.count; i++)
        linker->dynamic_entries.items[i].d_un.d_val = entry_value(linker, linker->dynamic_entries.items[i]);
}
