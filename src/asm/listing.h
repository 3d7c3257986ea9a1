// The listing: the statements again, as llvm-mc -filetype=asm prints them. Without one, these functions do nothing.
#ifndef WAVESMITH_ASM_LISTING_H
#define WAVESMITH_ASM_LISTING_H

#include "asm/expr/expression.h"

// The caller writes the tab before a directive and the line end after it.
__attribute__((format(printf, 2, 3))) void asm_list(struct assembler *as, const char *format, ...);
void asm_list_expression(struct assembler *as, const struct expression *expression);

// Appends the text of an expression to any buffer.
void append_expression(struct buffer *out, const struct expression *expression);

// Lists the line that defines the label.
void asm_list_label(struct assembler *as, const struct asm_symbol *symbol);

// Fills the line with blanks up to the column of comments, and starts one.
void asm_list_comment(struct assembler *as);

// Lists a name, in quotes if it needs them.
void asm_list_name(struct assembler *as, struct slice name);

// Lists the name of a symbol between two texts.
void asm_list_symbol(struct assembler *as, const char *before, const struct asm_symbol *symbol, const char *after);

// Lists a string, in quotes and with escapes.
void asm_list_string(struct assembler *as, struct slice text);

#endif
