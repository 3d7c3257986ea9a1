#include "base/escape.h"

#include <stdint.h>

static bool is_plain_ascii(unsigned char c)
{
    return c >= ' ' && c <= '~';
}

void append_quoted(struct buffer *out, struct slice bytes)
{
    char *p = buffer_reserve(out, 4 * bytes.size + 2);
    *p++ = '"';
    for (size_t i = 0; i < bytes.size; i++) {
        const unsigned char c = (unsigned char)bytes.data[i];
        if (c == '"' || c == '\\' || c == '\n' || c == '\t') {
            *p++ = '\\';
            *p++ = (char)(c == '\n' ? 'n' : c == '\t' ? 't' : c);
        } else if (is_plain_ascii(c)) {
            *p++ = (char)c;
        } else {
            *p++ = '\\';
            for (int shift = 6; shift >= 0; shift -= 3)
                *p++ = (char)('0' + ((c >> shift) & 7));
        }
    }
    *p++ = '"';
    buffer_commit(out, p);
}

// The C1 controls, and the characters that break a line or turn its direction.
static bool is_control(uint32_t code)
{
    return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// The size of the well-formed, printable UTF-8 sequence at `p`, or 0.
static size_t printable_sequence_size(const unsigned char *p, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const size_t size = *p >= 0xf8 ? 0 : *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : *p >= 0xc0 ? 2 : 0;
    if (!size || size > available)
        return 0;
    uint32_t code = *p & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (p[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate || is_control(code) ? 0 : size;
}

void append_printable(struct buffer *out, struct slice bytes)
{
    const unsigned char *const data = (const unsigned char *)bytes.data;
    for (size_t i = 0; i < bytes.size;) {
        size_t size = 0;
        while (i + size < bytes.size && is_plain_ascii(data[i + size]))
            size++;
        if (!size)
            size = printable_sequence_size(data + i, bytes.size - i);
        if (size)
            buffer_append(out, data + i, size);
        else
            buffer_printf(out, "\\x%02x", data[i]);
        i += size ? size : 1;
    }
}

void append_printable_line(struct buffer *out, struct slice line)
{
    const char *start = line.data;
    const char *const end = start + line.size;
    for (const char *tab; (tab = memchr(start, '\t', (size_t)(end - start))); start = tab + 1) {
        append_printable(out, slice_between(start, tab));
        buffer_append_char(out, '\t');
    }
    append_printable(out, slice_between(start, end));
}

const char *printable(struct memory *memory, struct slice bytes)
{
    struct buffer text = {.memory = memory};
    append_printable(&text, bytes);
    const char *const copy = slice_copy(memory, buffer_slice(&text));
    buffer_free(&text);
    return copy;
}
