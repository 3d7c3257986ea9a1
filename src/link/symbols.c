// Symbol resolution, and what a symbol is in the output.
#include "link/state.h"

// The more a definition counts, the higher.
enum strength { STRENGTH_UNDEFINED, STRENGTH_WEAK, STRENGTH_COMMON, STRENGTH_STRONG };

static struct slice group_name(const struct object_symbol *signature)
{
    return signature->type == STT_SECTION && signature->section ? signature->section->name : signature->name;
}

// Of the COMDAT groups with one name, only the first input's stays.
static void drop_repeated_groups(struct linker *linker)
{
    struct name_map owners = {0};
    for (struct link_input *input = linker->inputs; input < linker->inputs + linker->input_count; input++) {
        for (size_t i = 0; i < input->object->sections.count; i++) {
            const struct object_section *section = input->object->sections.items[i];
            if (!section->group || !section->comdat)
                continue;
            void **owner = name_map_slot(linker->memory, &owners, group_name(section->group));
            *owner = *owner ? *owner : input;
            input->dropped[i] = *owner != input;
        }
    }
}

static enum strength strength_of(const struct link_input *input, const struct object_symbol *symbol)
{
    if (symbol->place == SYMBOL_UNDEFINED || (symbol->section && input->dropped[symbol->section->ordinal]))
        return STRENGTH_UNDEFINED;
    if (symbol->place == SYMBOL_COMMON)
        return STRENGTH_COMMON;
    return symbol->binding == STB_GLOBAL ? STRENGTH_STRONG : STRENGTH_WEAK;
}

static void choose(struct link_symbol *symbol, const struct link_input *input, const struct object_symbol *chosen)
{
    symbol->chosen = chosen;
    symbol->input = input;
    symbol->binding = chosen->binding;
    symbol->defined = strength_of(input, chosen) != STRENGTH_UNDEFINED;
    symbol->chunk = symbol->defined && chosen->section ? &input->chunks[chosen->section->ordinal] : NULL;
    symbol->value = symbol->defined ? chosen->value : 0;
    symbol->size = symbol->defined ? chosen->size : 0;
}

static void resolve(struct linker *linker, struct link_symbol *symbol, const struct link_input *input,
                    const struct object_symbol *mention)
{
    const enum strength held = strength_of(symbol->input, symbol->chosen);
    const enum strength offered = strength_of(input, mention);
    if (offered > held) {
        choose(symbol, input, mention);
    } else if (held == STRENGTH_UNDEFINED) {
        symbol->binding = mention->binding == STB_WEAK ? symbol->binding : mention->binding;
    } else if (offered == STRENGTH_COMMON && held == STRENGTH_COMMON) {
        const uint64_t alignment = mention->value > symbol->value ? mention->value : symbol->value;
        if (mention->size > symbol->size)
            choose(symbol, input, mention);
        symbol->value = alignment;
    } else if (offered == STRENGTH_STRONG && (symbol->chunk || mention->section || symbol->value != mention->value)) {
        link_report(linker, SEVERITY_ERROR, input, mention->where, "duplicate symbol '%.*s'",
                    SLICE_ARGS(mention->name));
        link_report(linker, SEVERITY_NOTE, symbol->input, symbol->chosen->where, "it is first defined here");
    }
}

static struct link_symbol *mention_global(struct linker *linker, struct link_symbol *fresh,
                                          const struct link_input *input, const struct object_symbol *mention)
{
    void **slot = name_map_slot(linker->memory, &linker->globals_by_name, mention->name);
    if (*slot) {
        resolve(linker, *slot, input, mention);
    } else {
        *slot = *VECTOR_PUSH(linker->memory, linker->globals) = fresh;
        choose(fresh, input, mention);
    }
    struct link_symbol *symbol = *slot;
    symbol->declared |= !mention->undeclared;
    // The strictest visibility counts, and the stricter one has the lower number.
    if (mention->visibility != STV_DEFAULT &&
        (symbol->visibility == STV_DEFAULT || mention->visibility < symbol->visibility))
        symbol->visibility = mention->visibility;
    return symbol;
}

void link_resolve_symbols(struct linker *linker)
{
    drop_repeated_groups(linker);
    for (struct link_input *input = linker->inputs; input < linker->inputs + linker->input_count; input++) {
        const size_t count = input->object->symbols.count;
        struct link_symbol *fresh = MEMORY_ARRAY(linker->memory, struct link_symbol, count);
        for (size_t i = 0; i < count; i++) {
            const struct object_symbol *mention = input->object->symbols.items[i];
            if (mention->binding != STB_LOCAL) {
                input->symbols[i] = mention_global(linker, &fresh[i], input, mention);
                continue;
            }
            input->symbols[i] = &fresh[i];
            choose(&fresh[i], input, mention);
            fresh[i].visibility = mention->visibility;
        }
    }
}

static void define_marker(struct linker *linker, struct link_symbol *symbol, struct output_section *section,
                          bool at_end, uint8_t visibility)
{
    struct chunk *whole = MEMORY_NEW(linker->memory, struct chunk);
    whole->output = section;
    symbol->input = NULL;
    symbol->chunk = section ? whole : NULL;
    symbol->value = section && at_end ? section->size : 0;
    symbol->binding = STB_GLOBAL;
    symbol->defined = true;
    if (symbol->visibility == STV_DEFAULT || visibility < symbol->visibility)
        symbol->visibility = visibility;
}

// __start_NAME and __stop_NAME, and the bounds of the arrays of constructors and destructors.
void link_define_markers(struct linker *linker)
{
    for (size_t i = 0; i < linker->globals.count; i++) {
        struct link_symbol *symbol = linker->globals.items[i];
        const struct slice name = symbol->chosen->name;
        if (symbol->defined)
            continue;
        const bool stops = slice_starts_with(name, "__stop_");
        if (stops || slice_starts_with(name, "__start_")) {
            const struct slice rest =
                slice_between(name.data + strlen(stops ? "__stop_" : "__start_"), name.data + name.size);
            struct output_section *section = name_map_get(&linker->sections_by_name, rest);
            if (section && !memchr(rest.data, '.', rest.size))
                define_marker(linker, symbol, section, stops, STV_PROTECTED);
        }
        const bool constructs = slice_is(name, "__init_array_start") || slice_is(name, "__init_array_end");
        if (constructs || slice_is(name, "__fini_array_start") || slice_is(name, "__fini_array_end")) {
            const struct slice array = constructs ? SLICE(".init_array") : SLICE(".fini_array");
            define_marker(linker, symbol, name_map_get(&linker->sections_by_name, array), slice_ends_with(name, "end"),
                          STV_HIDDEN);
        }
    }
}

uint64_t symbol_address(const struct link_symbol *symbol, int64_t addend)
{
    if (!symbol->chunk)
        return symbol->value + (uint64_t)addend;
    // After a section's own symbol, it is the addend that picks the piece of a merged section.
    if (symbol->chosen->type == STT_SECTION)
        return chunk_address(symbol->chunk, symbol->value + (uint64_t)addend);
    return chunk_address(symbol->chunk, symbol->value) + (uint64_t)addend;
}

uint8_t symbol_output_binding(const struct link_symbol *symbol)
{
    return symbol->visibility == STV_HIDDEN || symbol->visibility == STV_INTERNAL ? STB_LOCAL : symbol->binding;
}

bool symbol_is_preemptible(const struct link_symbol *symbol)
{
    return symbol->binding != STB_LOCAL && symbol->visibility == STV_DEFAULT;
}

Elf64_Sym symbol_entry(const struct link_symbol *symbol)
{
    const struct output_section *section = symbol->chunk ? symbol->chunk->output : NULL;
    const uint8_t type = symbol->chosen->type == STT_COMMON ? STT_OBJECT : symbol->chosen->type;
    Elf64_Sym entry = {.st_info = (uint8_t)ELF64_ST_INFO(symbol_output_binding(symbol), type),
                       .st_other = symbol->visibility};
    if (symbol->defined && (section || !symbol->chunk)) {
        entry.st_shndx = section ? (uint16_t)section->index : SHN_ABS;
        entry.st_value = symbol_address(symbol, 0);
        entry.st_size = symbol->size;
    }
    return entry;
}
