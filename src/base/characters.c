#include "base/characters.h"

#include <stdint.h>
#include <stdio.h>

enum { SAMPLE_SIZE = 512 };

static bool starts_with_bytes(struct slice text, struct slice start)
{
    return text.size >= start.size && memcmp(text.data, start.data, start.size) == 0;
}

size_t byte_order_mark_size(struct slice text)
{
    return starts_with_bytes(text, SLICE("\xef\xbb\xbf")) ? 3 : 0;
}

static bool is_control(char c)
{
    return ((unsigned char)c < ' ') & (c != '\t') & (c != '\n') & (c != '\r') & (c != '\f');
}

// True if control bytes stand where no comment or string can hold them.
static bool looks_binary(struct slice sample)
{
    // Text has none at all, which is quick to see.
    unsigned char any = 0;
    for (size_t i = 0; i < sample.size; i++)
        any |= is_control(sample.data[i]);
    size_t count = 0;
    for (size_t i = 0; any && i < sample.size; i++) {
        const char c = sample.data[i];
        if (c == '/' && i + 1 < sample.size && sample.data[i + 1] == '*')
            break;
        if (c == ';' || c == '/' || c == '#' || c == '"')
            while (i < sample.size && sample.data[i] != '\n')
                i++;
        count += is_control(c);
    }
    return count >= 4;
}

// Without a mark, wide text shows itself by a zero in every other byte.
static bool looks_wide(struct slice text)
{
    if (starts_with_bytes(text, SLICE("\xff\xfe")) || starts_with_bytes(text, SLICE("\xfe\xff")) ||
        starts_with_bytes(text, SLICE("\0\0\xfe\xff")))
        return true;
    const size_t size = text.size < 16 ? text.size : 16;
    bool alternates = size >= 4;
    for (size_t i = 1; i < size; i++)
        alternates &= !text.data[i] != !text.data[i - 1];
    return alternates;
}

const char *why_not_source(struct slice text)
{
    if (starts_with_bytes(text, SLICE("\177ELF")))
        return "is an ELF object, not assembly source; 'wavesmith dis' turns a code object into source";
    if (looks_wide(text))
        return "is UTF-16 or UTF-32 text; save it as UTF-8";
    if (looks_binary((struct slice){text.data, text.size < SAMPLE_SIZE ? text.size : SAMPLE_SIZE}))
        return "is binary data, not assembly source";
    return NULL;
}

// 0 if the bytes are not UTF-8.
static uint32_t decode_utf8(const unsigned char *p)
{
    const int size = __builtin_clz(~((unsigned)*p << 24));
    if (size < 2 || size > 4)
        return 0;
    uint32_t code = *p & (0x7fU >> size);
    for (int i = 1; i < size; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (p[i] & 0x3fU);
    }
    return code;
}

static const struct lookalike {
    uint16_t first, last;
    char name[24];
    char fix[24];
} lookalikes[] = {
    {0x00a0, 0x00a0, "a no-break space", "write a plain space"},
    {0x202f, 0x202f, "a no-break space", "write a plain space"},
    {0x2000, 0x200a, "a typographic space", "write a plain space"},
    {0x3000, 0x3000, "an ideographic space", "write a plain space"},
    {0x200b, 0x200f, "an invisible character", "delete it"},
    {0x2028, 0x2028, "a line separator", "write a plain line end"},
    {0x2029, 0x2029, "a paragraph separator", "write a plain line end"},
    {0x0085, 0x0085, "a next-line character", "write a plain line end"},
    {0x000b, 0x000b, "a vertical tab", "write a plain line end"},
    {0x000c, 0x000c, "a form feed", "write a plain line end"},
    {0x00ad, 0x00ad, "a soft hyphen", "delete it"},
    {0xfeff, 0xfeff, "a byte-order mark", "delete it"},
    {0x2018, 0x201b, "a curly quote", "write '"},
    {0x201c, 0x201f, "a curly quote", "write \""},
    {0x2010, 0x2015, "a typographic dash", "write -"},
    {0x2212, 0x2212, "a typographic minus", "write -"},
    {0xff01, 0xff5e, "a full-width character", "write it in ASCII"},
};

// A lone 0xa0 is the no-break space of Latin-1.
static uint32_t code_at(const char *p)
{
    return *p == '\xa0' || *p == '\v' || *p == '\f' ? (unsigned char)*p : decode_utf8((const unsigned char *)p);
}

static const struct lookalike *find_lookalike(uint32_t code)
{
    for (const struct lookalike *row = lookalikes; row < lookalikes + COUNT_OF(lookalikes); row++)
        if (code >= row->first && code <= row->last)
            return row;
    return NULL;
}

bool is_lookalike(const char *p)
{
    return find_lookalike(decode_utf8((const unsigned char *)p));
}

size_t line_separator_size(const char *p)
{
    const uint32_t code = code_at(p);
    return code == '\v' || code == '\f' ? 1 : code == 0x85 ? 2 : code == 0x2028 || code == 0x2029 ? 3 : 0;
}

const char *describe_stray_character(const char *p, char out[CHARACTER_DESCRIPTION_CAPACITY])
{
    const uint32_t code = code_at(p);
    const struct lookalike *row = find_lookalike(code);
    if (row)
        (void)snprintf(out, CHARACTER_DESCRIPTION_CAPACITY, "this is %s (U+%04X); %s", row->name, code, row->fix);
    else
        (void)snprintf(out, CHARACTER_DESCRIPTION_CAPACITY,
                       code ? "the character U+%04X may stand only in a string, a quoted name or a comment"
                            : "the byte 0x%02x may stand only in a string or a comment",
                       code ? code : (unsigned char)*p);
    return out;
}
