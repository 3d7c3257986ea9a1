// Finding, making and choosing sections.
#include "asm/assembler.h"

static struct slice key_text(struct assembler *as, const struct section_key *key)
{
    const uint64_t parts[] = {(uintptr_t)key->group, (uintptr_t)key->linked, key->unique};
    struct buffer *text = &as->sections.key_text;
    text->memory = as->memory;
    text->size = 0;
    buffer_append_slice(text, key->name);
    buffer_append(text, parts, sizeof parts);
    return buffer_slice(text);
}

struct asm_section *find_section(struct assembler *as, const struct section_key *key)
{
    return name_map_get(&as->sections.by_key, key_text(as, key));
}

static struct subsection *add_subsection(struct assembler *as, struct asm_section *section, uint64_t number)
{
    struct subsection *subsection = ASM_NEW(as, struct subsection);
    *subsection = (struct subsection){.bytes.memory = as->memory,
                                      .last = &subsection->first,
                                      .first.subsection = subsection,
                                      .section = section,
                                      .number = number};
    asm_charge(as, 4 * sizeof *subsection); // Its buffer.
    return *VECTOR_PUSH(as->memory, section->subsections) = subsection;
}

// The section's name stands for its start, unless another symbol has taken that name.
static struct asm_symbol *make_section_symbol(struct assembler *as, struct asm_section *section)
{
    struct asm_symbol *symbol = asm_symbol(as, section->key.name);
    if (symbol->kind != ASM_SYMBOL_UNDEFINED || symbol->has_binding) {
        symbol = ASM_NEW(as, struct asm_symbol);
        symbol->name = section->key.name;
    }
    symbol->kind = ASM_SYMBOL_LABEL;
    symbol->type = STT_SECTION;
    symbol->position = (struct position){.fragment = &section->subsections.items[0]->first};
    symbol->location = section->location;
    return symbol;
}

struct asm_section *add_section(struct assembler *as, const struct section_key *key, uint32_t type, uint64_t flags)
{
    struct slice text = key_text(as, key);
    text.data = slice_copy(as->memory, text);
    struct asm_section *section = ASM_NEW(as, struct asm_section);
    *section = (struct asm_section){.key = *key, .type = type, .flags = flags, .alignment = 1};
    section->key.name.data = text.data;
    if (as->statement)
        section->location = asm_locate(as, as->statement);
    *name_map_slot(as->memory, &as->sections.by_key, text) = section;
    *VECTOR_PUSH(as->memory, as->sections.all) = section;
    add_subsection(as, section, 0);
    section->symbol = make_section_symbol(as, section);
    if (key->group)
        asm_use_symbol(as, key->group);
    asm_use_symbol(as, section->symbol);
    return section;
}

struct asm_section *asm_section(struct assembler *as, struct slice name, uint32_t type, uint64_t flags)
{
    const struct section_key key = {.name = name};
    struct asm_section *section = find_section(as, &key);
    return section ? section : add_section(as, &key, type, flags);
}

static struct subsection *find_subsection(struct assembler *as, struct asm_section *section, uint64_t number)
{
    if (!number)
        return section->subsections.items[0];
    const uint64_t parts[] = {(uintptr_t)section, number};
    struct slice key = {(const char *)parts, sizeof parts};
    struct subsection *subsection = name_map_get(&as->sections.subsections, key);
    if (!subsection) {
        key.data = slice_copy(as->memory, key);
        *name_map_slot(as->memory, &as->sections.subsections, key) = subsection = add_subsection(as, section, number);
    }
    return subsection;
}

void switch_section(struct assembler *as, struct asm_section *section, uint64_t subsection)
{
    as->sections.previous = as->sections.current;
    as->sections.current = find_subsection(as, section, subsection);
    as->lines.is_unplaced &= as->sections.current == as->sections.previous;
}

void asm_push_section(struct assembler *as, struct asm_section *section)
{
    *ASM_PUSH(as, as->sections.stack) = (struct section_choice){as->sections.current, as->sections.previous};
    if (section)
        switch_section(as, section, 0);
}

void asm_pop_section(struct assembler *as)
{
    const struct section_choice choice = as->sections.stack.items[--as->sections.stack.count];
    as->sections.current = choice.current;
    as->sections.previous = choice.previous;
}

struct position asm_here(const struct assembler *as)
{
    const struct subsection *current = as->sections.current;
    return (struct position){current->last, current->bytes.size + current->zeros};
}

char *asm_bytes_at(struct position position)
{
    return position_section(position)->data + position_offset(position);
}
