// Splits description files into declarations, rows and words.
#ifndef WAVESMITH_GEN_READER_H
#define WAVESMITH_GEN_READER_H

#include "mistakes.h"

#include <stdint.h>

void read_description(struct reader *reader, const char *path);

// Reports unless the line has from `least` to `most` words. `shape` shows what the line should look like.
bool expect_words(struct reader *reader, const struct line *line, size_t least, size_t most, const char *shape);

bool to_number(struct slice text, int64_t *value);
int64_t expect_number(struct reader *reader, const struct line *line, struct slice text);

// As expect_number(), for one from 0 to `most`.
int64_t expect_at_most(struct reader *reader, const struct line *line, struct slice text, int64_t most);

// Takes the text up to the first `separator` off the front of *rest. With no separator left, *rest becomes {NULL}.
struct slice take_until(struct slice *rest, const char *separator);

// Visits, in file order, each declaration that starts with `keyword`.
#define FOR_DECLARATIONS(reader, keyword, each)                                                                        \
    for (const struct declaration *(each) = next_declaration(reader, keyword, NULL); each;                             \
         (each) = next_declaration(reader, keyword, each))
const struct declaration *next_declaration(const struct reader *reader, const char *keyword,
                                           const struct declaration *after);

#endif
