#include "reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// A line that is in no declaration has no lasting place of its own.
static const struct line *keep_place(struct reader *reader, const char *file, unsigned number)
{
    struct line *place = MEMORY_NEW(reader->memory, struct line);
    *place = (struct line){.file = file, .number = number};
    return place;
}

// word = '"' any* '"' | non-blank+
static void split_words(struct reader *reader, struct line *line, char *p)
{
    line->words = MEMORY_ARRAY(reader->memory, const char *, strlen(p) / 2 + 1);
    line->is_used = MEMORY_ARRAY(reader->memory, bool, strlen(p) / 2 + 1);
    for (p += strspn(p, " \t\r"); *p && *p != '#'; p += strspn(p, " \t\r")) {
        const bool quoted = *p == '"';
        p += quoted;
        line->words[line->count++] = p;
        p += strcspn(p, quoted ? "\"" : " \t\r");
        if (*p)
            *p++ = '\0';
        else if (quoted)
            report(reader, keep_place(reader, line->file, line->number), "the quotation mark is never closed");
    }
}

static bool read_file(const char *path, struct buffer *text)
{
    enum { CHUNK = 1 << 16 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    while (!feof(file) && !ferror(file))
        text->size += fread(buffer_reserve(text, CHUNK), 1, CHUNK, file);
    const bool whole = !ferror(file);
    return fclose(file) == 0 && whole;
}

void read_description(struct reader *reader, const char *path)
{
    struct buffer text = {.memory = reader->memory};
    if (!read_file(path, &text)) {
        report(reader, keep_place(reader, path, 0), "cannot read the file: %s", strerror(errno));
        return;
    }
    struct declaration *open = NULL;
    unsigned number = 0;
    struct slice rest = buffer_slice(&text);
    if (slice_starts_with(rest, BYTE_ORDER_MARK))
        take_until(&rest, BYTE_ORDER_MARK);
    while (rest.data) {
        char *start = slice_copy(reader->memory, take_until(&rest, "\n"));
        const bool indented = *start == ' ' || *start == '\t';
        struct line line = {.file = path, .number = ++number};
        split_words(reader, &line, start);
        if (!line.count)
            continue;
        if (!indented) {
            open = VECTOR_PUSH(reader->memory, reader->declarations);
            *open = (struct declaration){.head = line};
        } else if (open) {
            *VECTOR_PUSH(reader->memory, open->rows) = line;
        } else {
            report(reader, keep_place(reader, path, number), "an indented row needs a declaration above it");
        }
    }
}

const struct declaration *next_declaration(const struct reader *reader, const char *keyword,
                                           const struct declaration *after)
{
    for (size_t i = after ? (size_t)(after - reader->declarations.items) + 1 : 0; i < reader->declarations.count; i++)
        if (same(reader->declarations.items[i].head.words[0], keyword))
            return &reader->declarations.items[i];
    return NULL;
}

bool expect_words(struct reader *reader, const struct line *line, size_t least, size_t most, const char *shape)
{
    if (line->count >= least && line->count <= most)
        return true;
    report(reader, line, "expected '%s'", shape);
    return false;
}

bool to_number(struct slice text, int64_t *value)
{
    char digits[32] = {0};
    if (!text.size || text.size >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.size);
    char *end;
    errno = 0;
    *value = (int64_t)strtoull(digits, &end, strchr(digits, 'x') ? 16 : 10);
    return !*end && !errno;
}

int64_t expect_number(struct reader *reader, const struct line *line, struct slice text)
{
    int64_t value;
    if (to_number(text, &value))
        return value;
    report(reader, line, "'%.*s' is not a number", SLICE_ARGS(text));
    return 0;
}

int64_t expect_at_most(struct reader *reader, const struct line *line, struct slice text, int64_t most)
{
    const int64_t value = expect_number(reader, line, text);
    if (value >= 0 && value <= most)
        return value;
    report(reader, line, "'%.*s' is not from 0 to %lld", SLICE_ARGS(text), (long long)most);
    return 0;
}

struct slice take_until(struct slice *rest, const char *separator)
{
    const struct slice whole = *rest;
    const size_t size = strlen(separator);
    for (size_t i = 0; i + size <= whole.size; i++) {
        if (memcmp(whole.data + i, separator, size) == 0) {
            *rest = (struct slice){whole.data + i + size, whole.size - i - size};
            return (struct slice){whole.data, i};
        }
    }
    *rest = (struct slice){0};
    return whole;
}
