// llvm-mc's -disassemble: text that spells out bytes, to a listing of their instructions.
#ifndef WAVESMITH_ASM_BYTE_TEXT_H
#define WAVESMITH_ASM_BYTE_TEXT_H

#include "asm/assemble.h"

struct byte_text_options {
    const struct target *target;
    bool show_encoding;
    bool is_hex; // Each byte is two hexadecimal digits, with no prefix.
};

// The file's text is padded. Bytes that are no instruction get a warning. False after an error, or after such a warning
// for bytes in brackets.
bool disassemble_byte_text(const struct source_file *file, const struct byte_text_options *options,
                           struct buffer *listing, struct diagnostics *diagnostics);

#endif
