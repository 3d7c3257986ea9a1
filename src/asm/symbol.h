// Symbols: labels, variables, and the attributes that directives give them.
#ifndef WAVESMITH_ASM_SYMBOL_H
#define WAVESMITH_ASM_SYMBOL_H

#include "asm/section.h"

enum asm_symbol_kind {
    ASM_SYMBOL_UNDEFINED,
    ASM_SYMBOL_LABEL,
    ASM_SYMBOL_CONSTANT,
    ASM_SYMBOL_VARIABLE, // Set to an expression that was not a number yet.
    ASM_SYMBOL_COMMON,
};

struct asm_symbol {
    struct slice name;
    union {
        struct position position;          // Of a label.
        int64_t constant;                  // Of a constant.
        const struct expression *variable; // Of a variable.
        struct {
            uint64_t alignment;
            uint16_t section_index; // SHN_COMMON, or a processor's own such as that of LDS.
        } common;
    };
    const struct expression *size; // Or NULL.
    struct location location;      // Of the definition; while there is none, of the first use.
    uint32_t number;               // From 1, in the order of first use in the output; 0 while the output has no use.
    uint8_t kind;
    uint8_t type;       // STT_*
    uint8_t binding;    // STB_*; counts only if `has_binding`.
    uint8_t visibility; // STV_*
    bool has_binding : 1;
    bool temporary : 1;   // Stays out of the symbol table, as .L names do.
    bool redefinable : 1; // Was set with .set or "=".
    bool referenced : 1;  // An expression points to it, so setting it again makes a new symbol of the same name.
    bool declared : 1;    // A directive named it, so it is no slip of the pen if it stays undefined.
    bool in_relocation : 1;
};

// The symbol of that name, which is made if there is none. The name is copied.
struct asm_symbol *asm_symbol(struct assembler *as, struct slice name);

// NULL if there is none.
struct asm_symbol *asm_find_symbol(const struct assembler *as, struct slice name);

// Gives the symbol its place in the symbol table, if it has none yet. Defining it or emitting it does so too.
void asm_use_symbol(struct assembler *as, struct asm_symbol *symbol);

// Each of these reports a symbol that is already defined, and then returns false. None writes to the listing.
bool asm_define_label(struct assembler *as, struct asm_symbol *symbol, const char *where);
bool asm_assign(struct assembler *as, struct slice name, const struct expression *value, const char *where);
bool asm_define_common(struct assembler *as, struct asm_symbol *symbol, uint64_t size, uint64_t alignment,
                       uint16_t section_index, const char *where);

// A label without a name, at the current position.
struct asm_symbol *asm_label_here(struct assembler *as);

#endif
