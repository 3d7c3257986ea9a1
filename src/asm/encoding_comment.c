#include "asm/encoding_comment.h"

#include "base/bytes.h"
#include "syntax/print.h"

enum { COMMENT_COLUMN = 40, TAB_WIDTH = 8 };

void start_comment(struct buffer *out)
{
    size_t start = out->size;
    while (start && out->data[start - 1] != '\n')
        start--;
    size_t column = 0;
    for (size_t i = start; i < out->size; i++)
        column = out->data[i] == '\t' ? align_up(column, TAB_WIDTH) : column + 1; // As LLVM counts.
    buffer_fill(out, ' ', column < COMMENT_COLUMN ? COMMENT_COLUMN - column : 1);
    buffer_append_text(out, "; ");
}

static void append_bytes(struct buffer *out, const struct instruction *instruction, struct pending_field pending)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = (const unsigned char *)instruction->words;
    for (unsigned i = 0; i < instruction->size; i++) {
        buffer_append_char(out, i ? ',' : '[');
        if (i >= pending.offset && i < pending.offset + pending.size)
            buffer_append_char(out, 'A');
        else
            buffer_append(out, (const char[]){'0', 'x', digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 4);
    }
    buffer_append_char(out, ']');
}

void append_instruction_line(struct buffer *out, const struct target *target, const struct instruction *instruction,
                             struct pending_field pending, bool show_encoding)
{
    buffer_append_char(out, '\t');
    char *text = buffer_reserve(out, PRINT_CAPACITY + PRINT_SYMBOL_USES * pending.expression.size);
    buffer_commit(out, print_instruction(target, instruction, pending.expression, text));
    if (show_encoding) {
        start_comment(out);
        buffer_append_text(out, "encoding: ");
        append_bytes(out, instruction, pending);
    }
    if (show_encoding && pending.size) {
        buffer_append_char(out, '\n');
        start_comment(out);
        buffer_printf(out, "  fixup A - offset: %u, value: %.*s, kind: %s", pending.offset,
                      SLICE_ARGS(pending.expression), pending.kind);
    }
    buffer_append_char(out, '\n');
}
