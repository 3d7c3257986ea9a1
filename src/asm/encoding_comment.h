// An instruction's line as llvm-mc prints it, when it assembles and when it disassembles.
#ifndef WAVESMITH_ASM_ENCODING_COMMENT_H
#define WAVESMITH_ASM_ENCODING_COMMENT_H

#include "base/buffer.h"
#include "codec/instruction.h"

// The bytes of an instruction that wait for the value of an expression. All zero if there are none.
struct pending_field {
    struct slice expression;
    const char *kind; // LLVM's name for the fixup.
    unsigned offset, size;
};

// With `show_encoding`, the bytes follow in a comment.
void append_instruction_line(struct buffer *out, const struct target *target, const struct instruction *instruction,
                             struct pending_field pending, bool show_encoding);

// Fills the last line with blanks up to the column of comments, and starts one.
void start_comment(struct buffer *out);

#endif
