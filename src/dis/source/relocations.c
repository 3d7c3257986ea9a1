// Relocations as expressions.
#include "dis/source/parts.h"

const char *relocation_specifier(enum relocation_type type)
{
    static const char specifiers[RELOCATION_TYPE_COUNT][16] = {
        [RELOCATION_ABS32_LO] = "@abs32@lo",
        [RELOCATION_ABS32_HI] = "@abs32@hi",
        [RELOCATION_ABS64] = "@abs64",
        [RELOCATION_REL64] = "@rel64",
        [RELOCATION_GOTPCREL] = "@gotpcrel",
        [RELOCATION_GOTPCREL32_LO] = "@gotpcrel32@lo",
        [RELOCATION_GOTPCREL32_HI] = "@gotpcrel32@hi",
        [RELOCATION_REL32_LO] = "@rel32@lo",
        [RELOCATION_REL32_HI] = "@rel32@hi",
    };
    return specifiers[type][0] ? specifiers[type] : NULL;
}

int64_t *relocation_bias(const struct source *source, const struct object_section *section,
                         const struct object_relocation *relocation)
{
    return &source->sections[section->ordinal].biases[relocation - section_index(&source->code, section)->relocations];
}

// False for a relocation whose own symbol can be named, or that has none in a section of the source.
static bool relocation_anchor(const struct source *source, const struct object_section *section,
                              const struct object_relocation *relocation, struct anchor *out)
{
    const struct object_symbol *symbol = relocation->symbol;
    if (!symbol || source->names[symbol->ordinal].size || symbol->place != SYMBOL_IN_SECTION ||
        source->sections[symbol->section->ordinal].is_left_out)
        return false;
    const uint64_t offset =
        symbol->value + (uint64_t)relocation->addend - (uint64_t)*relocation_bias(source, section, relocation);
    *out = anchor_for(source, (struct place){symbol->section, offset <= symbol->section->size ? offset : 0},
                      ANCHOR_LINKED);
    return true;
}

bool can_name_target(const struct source *source, const struct object_section *section,
                     const struct object_relocation *relocation)
{
    struct anchor anchor;
    return relocation->symbol &&
           (source->names[relocation->symbol->ordinal].size || relocation_anchor(source, section, relocation, &anchor));
}

void append_relocation(struct buffer *out, const struct source *source, const struct object_section *section,
                       const struct object_relocation *relocation, const char *specifier, int64_t unsaid)
{
    const struct object_symbol *symbol = relocation->symbol;
    uint64_t addend = (uint64_t)relocation->addend - (uint64_t)unsaid;
    struct anchor anchor;
    if (relocation_anchor(source, section, relocation, &anchor)) {
        append_anchor(out, source, anchor);
        addend += symbol->value - anchor.place.offset;
    } else if (symbol && source->names[symbol->ordinal].size) {
        buffer_append_slice(out, source->names[symbol->ordinal]);
    } else {
        buffer_append_char(out, '0');
        specifier = "";
    }
    buffer_append_text(out, specifier);
    append_addend(out, (int64_t)addend);
}

void mark_relocations(const struct source *source, const struct object_section *section)
{
    for (size_t i = 0; i < section->relocations.count; i++) {
        struct anchor anchor;
        if (relocation_anchor(source, section, &section_index(&source->code, section)->relocations[i], &anchor))
            mark_anchor(source, anchor);
    }
}
