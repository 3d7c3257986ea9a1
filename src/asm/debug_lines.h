#include "asm/assembler.h"
static inline void debug_note_label(struct assembler *as, const struct asm_symbol *symbol)
{
    (void)as;
    (void)symbol;
}
static inline void debug_note_instruction(struct assembler *as)
{
    (void)as;
}
static inline void emit_debug_sections(struct assembler *as)
{
    (void)as;
}
