// Splits description files into declarations, rows and words, and reports mistakes at their lines.
#ifndef WAVESMITH_GEN_READER_H
#define WAVESMITH_GEN_READER_H

#include "base/buffer.h"

#include <stdint.h>

struct line {
    const char *file;
    unsigned number;
    const char **words;
    size_t count;
};

// A line that starts in the first column, and the indented rows under it.
struct declaration {
    struct line head;
    VECTOR(struct line) rows;
};

// A mistake that many instructions run into is still one report.
struct mistake {
    const struct line *line;
    const char *message;
    VECTOR(const void *) victims;
};

struct reader {
    struct memory *memory;
    VECTOR(struct declaration) declarations;
    VECTOR(struct mistake) mistakes;
    const void *victim; // The instruction being worked on, or NULL.
};

void read_description(struct reader *reader, const char *path);

__attribute__((format(printf, 3, 4))) void report(struct reader *reader, const struct line *line, const char *format,
                                                  ...);
void print_mistakes(const struct reader *reader);

// Reports unless the line has from `least` to `most` words. `shape` shows what the line should look like.
bool expect_words(struct reader *reader, const struct line *line, size_t least, size_t most, const char *shape);

bool to_number(struct slice text, int64_t *value);
int64_t expect_number(struct reader *reader, const struct line *line, struct slice text);

// Takes the text up to the first `separator` off the front of *rest. With no separator left, *rest becomes {NULL}.
struct slice take_until(struct slice *rest, const char *separator);

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

// Visits, in file order, each declaration that starts with `keyword`.
#define FOR_DECLARATIONS(reader, keyword, each)                                                                        \
    for (const struct declaration *each = next_declaration(reader, keyword, NULL); each;                               \
         (each) = next_declaration(reader, keyword, each))
const struct declaration *next_declaration(const struct reader *reader, const char *keyword,
                                           const struct declaration *after);

#define FOR_EACH(vector, each)                                                                                         \
    for (__typeof__((vector).items[0]) *each = (vector).items; (each) && (each) < (vector).items + (vector).count;     \
         (each)++)

#endif
