#include "terminal.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

bool is_terminal(int descriptor)
{
    // Every diagnostic asks about standard error, so that answer is kept.
    enum { UNKNOWN, NO, YES };
    static atomic_int standard_error;
    if (descriptor != STDERR_FILENO)
        return isatty(descriptor);
    if (standard_error == UNKNOWN)
        standard_error = isatty(descriptor) ? YES : NO;
    return standard_error == YES;
}

bool wants_colour(int descriptor)
{
    if (!is_terminal(descriptor))
        return false;
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

// C1 controls, surrogates, and the marks that break a line or reverse its direction.
static bool is_unsafe(uint32_t code)
{
    return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;
}

// The size of the printable character at `p`, or 0.
static size_t printable_size(const char *p, size_t available)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char lead = (unsigned char)*p;
    if (lead < 0xc0 || lead >= 0xf8)
        return (lead >= ' ' && lead < 0x7f) || lead == '\t';
    const size_t size = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (i == available || !is_utf8_continuation(p[i]))
            return 0;
        code = code << 6 | ((unsigned char)p[i] & 0x3fU);
    }
    return code < least_code[size] || is_unsafe(code) ? 0 : size;
}

void append_printable(struct buffer *buffer, struct slice text)
{
    for (size_t i = 0; i < text.size;) {
        const size_t size = printable_size(text.data + i, text.size - i);
        if (size)
            buffer_append(buffer, text.data + i, size);
        else
            buffer_printf(buffer, "\\x%02x", (unsigned char)text.data[i]);
        i += size ? size : 1;
    }
}
