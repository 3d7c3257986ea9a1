// Fields whose values were not known when they were emitted. After layout each is filled in or becomes a relocation.
#ifndef WAVESMITH_ASM_LAYOUT_FIXUP_H
#define WAVESMITH_ASM_LAYOUT_FIXUP_H

#include "asm/expr/expression.h"

enum fixup_kind {
    FIXUP_DATA,
    FIXUP_LITERAL,    // Of an instruction, where a bare symbol means its distance from the literal.
    FIXUP_BRANCH,     // Words from the end of a one-word instruction.
    FIXUP_OFFSET,     // A signed number in an instruction, which no relocation can fill in.
    FIXUP_RELOCATION, // Written out with .reloc.
};

struct fixup {
    struct position position;
    const struct expression *value;
    struct location location;
    uint8_t kind;
    uint8_t size;
    // The relocation that it became, if `relocated`.
    bool relocated;
    uint8_t type;
    union {
        const struct expression *offset; // Until then, where a FIXUP_RELOCATION applies.
        struct asm_symbol *symbol;
    };
    int64_t addend;
};

struct fixup *add_fixup(struct assembler *as, enum fixup_kind kind, struct position position, unsigned size,
                        const struct expression *value, const char *where);

// Whether an instruction's literal with this expression is relative to its own address.
bool literal_is_relative(const struct expression *value);

// True if no other object can take the symbol's place.
static inline bool binds_locally(const struct asm_symbol *symbol)
{
    return !symbol->has_binding || !symbol->binding;
}

// Reports a value that fits `size` bytes neither signed nor unsigned, and returns false.
bool check_fits(struct assembler *as, int64_t value, unsigned size, struct location location);

void resolve_fixups(struct assembler *as);

#endif
