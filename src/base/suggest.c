#include "base/suggest.h"

enum { LONGEST_NAME = 127, FURTHEST = 3 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

// Edits that turn `a` into `b`, where a swap of two neighbours is one edit.
static size_t edit_distance(struct slice a, struct slice b)
{
    unsigned char rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= b.size; j++)
        rows[0][j] = (unsigned char)j;
    for (size_t i = 1; i <= a.size; i++) {
        unsigned char *row = rows[i % 3];
        const unsigned char *above = rows[(i - 1) % 3];
        row[0] = (unsigned char)i;
        for (size_t j = 1; j <= b.size; j++) {
            size_t cost =
                smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (size_t)(a.data[i - 1] != b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                cost = smaller(cost, rows[(i - 2) % 3][j - 2] + 1U);
            row[j] = (unsigned char)cost;
        }
    }
    return rows[a.size % 3][b.size];
}

void suggestion_offer(struct suggestion *suggestion, struct slice candidate)
{
    const struct slice typed = suggestion->typed;
    const size_t limit = suggestion->best.size ? suggestion->distance - 1 : smaller((typed.size + 2) / 3, FURTHEST);
    if (typed.size > LONGEST_NAME || candidate.size > LONGEST_NAME || typed.size > candidate.size + limit ||
        candidate.size > typed.size + limit)
        return;
    const size_t distance = edit_distance(typed, candidate);
    if (distance > 0 && distance <= limit) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
