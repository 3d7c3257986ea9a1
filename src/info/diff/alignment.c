// A path through the grid of both sequences moves right for a deletion, down for an insertion, and diagonally for equal
// items. For each number of edits, a row holds how far right a path gets on each diagonal. After MOST_EDITS, the path
// that has come farthest is kept, and the search starts again from its end.
#include "info/diff/alignment.h"

enum { MOST_EDITS = 512, UNREACHED = -1 };

struct search {
    struct sequence a, b; // What is left of them.
    ptrdiff_t *rows;      // Row `edits` has edits + 1 entries, by the number of deletions.
};

struct path {
    ptrdiff_t edits, deletions;
};

static ptrdiff_t *reach(const struct search *search, struct path path)
{
    return &search->rows[path.edits * (path.edits + 1) / 2 + path.deletions];
}

static ptrdiff_t y_at(struct path path, ptrdiff_t x)
{
    return x + path.edits - 2 * path.deletions;
}

// Where the path is just after its last edit. Sets *before to the path without that edit.
static ptrdiff_t after_edit(const struct search *search, struct path path, struct path *before)
{
    if (!path.edits)
        return 0;
    const struct path inserting = {path.edits - 1, path.deletions};
    const struct path deleting = {path.edits - 1, path.deletions - 1};
    ptrdiff_t down = path.deletions < path.edits ? *reach(search, inserting) : UNREACHED;
    ptrdiff_t right = path.deletions ? *reach(search, deleting) : UNREACHED;
    down = down != UNREACHED && y_at(path, down) <= (ptrdiff_t)search->b.count ? down : UNREACHED;
    right = right != UNREACHED && right < (ptrdiff_t)search->a.count ? right + 1 : UNREACHED;
    *before = right > down ? deleting : inserting;
    return right > down ? right : down;
}

static struct path farthest_path(const struct search *search)
{
    const ptrdiff_t width = (ptrdiff_t)search->a.count;
    const ptrdiff_t height = (ptrdiff_t)search->b.count;
    struct path best = {0};
    ptrdiff_t best_progress = -1;
    for (struct path path = {0}; path.edits <= MOST_EDITS && best_progress < width + height; path.edits++) {
        for (path.deletions = 0; path.deletions <= path.edits; path.deletions++) {
            ptrdiff_t x = after_edit(search, path, &(struct path){0});
            while (x != UNREACHED && x < width && y_at(path, x) < height &&
                   search->a.keys[x] == search->b.keys[y_at(path, x)])
                x++;
            *reach(search, path) = x;
            if (x != UNREACHED && x + y_at(path, x) > best_progress) {
                best_progress = x + y_at(path, x);
                best = path;
            }
        }
    }
    return best;
}

// `partners` and `b_start` belong to the starts of what is left.
static void pair_along(const struct search *search, struct path path, size_t *partners, size_t b_start)
{
    for (struct path before = {0}; path.edits >= 0; path = path.edits ? before : (struct path){-1}) {
        const ptrdiff_t start = after_edit(search, path, &before);
        for (ptrdiff_t x = start; x < *reach(search, path); x++)
            partners[x] = b_start + (size_t)y_at(path, x);
    }
}

size_t *align_sequences(struct memory *memory, struct sequence a, struct sequence b)
{
    size_t *partners = MEMORY_ARRAY(memory, size_t, a.count);
    for (size_t i = 0; i < a.count; i++)
        partners[i] = NO_PARTNER;
    while (a.count && b.count && a.keys[a.count - 1] == b.keys[b.count - 1])
        partners[--a.count] = --b.count;
    const size_t most = a.count + b.count < MOST_EDITS ? a.count + b.count : MOST_EDITS;
    struct search search = {a, b, memory_resize(memory, NULL, (most + 1) * (most + 2) / 2, sizeof(ptrdiff_t))};
    while (search.a.count && search.b.count) {
        const struct path path = farthest_path(&search);
        pair_along(&search, path, partners + (search.a.keys - a.keys), (size_t)(search.b.keys - b.keys));
        const size_t x = (size_t)*reach(&search, path);
        const size_t y = (size_t)y_at(path, (ptrdiff_t)x);
        search.a = (struct sequence){search.a.keys + x, search.a.count - x};
        search.b = (struct sequence){search.b.keys + y, search.b.count - y};
    }
    memory_free(memory, search.rows);
    return partners;
}
