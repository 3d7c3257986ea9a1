// This folder has the directives that choose and repeat text: macros, loops and conditionals.
//
// Expansion works on text. A body is scanned once, into pieces to copy and places for arguments (template.h). A call
// cuts its line into arguments (arguments.h), writes the expansion out, and pushes it onto the stack of texts, where
// the statement loop reads it like a file. A branch that is not taken is passed over at once, without being parsed.
#ifndef WAVESMITH_ASM_MACRO_MACRO_H
#define WAVESMITH_ASM_MACRO_MACRO_H

#include "asm/assembler.h"

struct macro;

// A quick test that spares most instructions a look-up.
static inline bool may_be_macro(const struct assembler *as, struct slice name)
{
    return as->macros.name_sizes[name.data[0] & 31] >> (name.size & 63) & 1;
}

// Reads the arguments at the cursor, and starts to read the expansion.
bool call_macro(struct assembler *as, struct macro *macro);

enum block_kind { BLOCK_MACRO, BLOCK_LOOP };

// Takes the lines after this statement up to the matching .endm or .endr, and moves past that word.
bool read_body(struct assembler *as, enum block_kind kind, struct slice *body);

enum loop_kind { LOOP_REPEAT, LOOP_OVER_ARGUMENTS, LOOP_OVER_BYTES };

bool handle_loop(struct assembler *as, int kind);

#endif
