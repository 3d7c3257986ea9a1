// The description as text: declarations, their rows, and their words.
#ifndef WAVESMITH_GEN_LINES_H
#define WAVESMITH_GEN_LINES_H

#include "base/buffer.h"
#include "base/name_map.h"

struct line {
    const char *file;
    unsigned number;
    const char **words;
    bool *is_used; // For each word, so that the ones with no effect can be reported.
    size_t count;
};

// A line that starts in the first column, and the indented rows under it.
struct declaration {
    struct line head;
    VECTOR(struct line) rows;
};

struct reader {
    struct memory *memory;
    VECTOR(struct declaration) declarations;

    // The rest belongs to mistakes.h.
    VECTOR(struct finding *) findings;
    const struct line *victim; // The row of the instruction being worked on, or NULL.
    struct name_map victims;
    bool only_counts;
};

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

#define FOR_EACH(vector, each)                                                                                         \
    for (__typeof__((vector).items[0]) *(each) = (vector).items; (each) && (each) < (vector).items + (vector).count;   \
         (each)++)

#endif
