// Instruction to text. Nothing here allocates, and no text has an indent, a line end or a NUL.
#ifndef WAVESMITH_SYNTAX_PRINT_H
#define WAVESMITH_SYNTAX_PRINT_H

#include "codec/instruction.h"

// The room that `out` needs when `symbol` is empty. A symbol adds PRINT_SYMBOL_USES times its size.
enum { PRINT_CAPACITY = 640, PRINT_SYMBOL_USES = 8 };

// Writes the text that LLVM prints, and returns its end. A `symbol` that is not empty stands in place of the branch
// target or the literal.
char *print_instruction(const struct target *target, const struct instruction *instruction, struct slice symbol,
                        char *out);

enum exact_syntax {
    EXACT_WAVESMITH, // May add the suffix that holds bits which LLVM's syntax cannot say.
    EXACT_LLVM,      // Only text that LLVM assembles to the same bytes too.
};

// Like print_instruction(), but the text assembles to exactly the instruction's bytes. Returns NULL if there is no
// such text; the caller then prints data.
char *print_instruction_exact(const struct target *target, const struct instruction *instruction, struct slice symbol,
                              enum exact_syntax syntax, char *out);

#endif
