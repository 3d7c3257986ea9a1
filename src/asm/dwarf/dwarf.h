// This folder writes what debuggers are told: line tables, from .file and .loc or from -g, and frame tables, from the
// .cfi directives. While the source is read, the directives only take notes of positions (lines.h, frames.h). The
// tables hold distances between those positions, so they are written after a first layout, as ordinary data in sections
// of their own, and a second layout then places that data. This header has what the writers of the tables share.
#ifndef WAVESMITH_ASM_DWARF_DWARF_H
#define WAVESMITH_ASM_DWARF_DWARF_H

#include "asm/assembler.h"

enum { DEBUG_ADDRESS_SIZE = 8, DEBUG_OFFSET_SIZE = 4, DEBUG_CODE_UNIT = 4, NEWEST_DWARF = 5 };

// Gives the line and frame states their defaults. It runs before the first statement.
void set_up_debug_tables(struct assembler *as);

// Writes all tables, after layout. False if the source asked for none.
bool emit_debug_sections(struct assembler *as);

// Switches to the section, which is made if there is none.
void enter_debug_section(struct assembler *as, const char *name, uint64_t flags);

// Emits the 4-byte length of what follows, up to the place where end_length() is called with the result.
struct asm_symbol *begin_length(struct assembler *as);
void end_length(struct assembler *as, struct asm_symbol *end);

// Defines the symbol of a .cfi_label or a .loc_label here.
void define_table_label(struct assembler *as, struct asm_symbol *label);

void emit_address(struct assembler *as, struct asm_symbol *symbol, uint64_t offset, unsigned size);
void emit_terminated(struct assembler *as, struct slice text);
#define EMIT_BYTES(as, ...) asm_emit_bytes((as), (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

#endif
