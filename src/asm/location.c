// Line numbers. Nothing counts lines while it reads; a text gets an index when a place in it is first described.
#include "asm/assembler.h"
#include "base/search.h"

struct location asm_locate(struct assembler *as, const char *where)
{
    for (struct source *source = as->sources.top; source && !source->pinned; source = source->parent.source)
        source->pinned = true;
    return (struct location){where ? as->sources.top : NULL, where};
}

struct location location_parent(struct location location)
{
    return location.source->parent;
}

struct slice location_expansion(struct location location)
{
    return location.source->name;
}

static bool ends_line(const char *p)
{
    return *p == '\n' || (*p == '\r' && p[1] != '\n');
}

// From 0.
static size_t line_index(struct source *source, const char *where)
{
    if (!source->line_starts.count) {
        *VECTOR_PUSH(source->storage.memory, source->line_starts) = source->text;
        for (const char *p = source->text; p < source->end; p++)
            if (ends_line(p))
                *VECTOR_PUSH(source->storage.memory, source->line_starts) = p + 1;
    }
    return PARTITION_POINT(source->line_starts.count - 1, i, source->line_starts.items[i + 1] <= where);
}

// The text of a loop holds its body several times over.
static size_t line_number(struct source *source, const char *where)
{
    const size_t index = line_index(source, where);
    return source->first_line + (source->body_lines ? index % source->body_lines : index);
}

// An expansion takes its file and line from its body, which may itself lie in an expansion.
static void trace_to_file(struct source *source)
{
    while (!source->file) {
        struct source *next = source;
        while (!next->body.source->file)
            next = next->body.source;
        next->file = next->body.source->file;
        next->first_line = line_number(next->body.source, next->body.where);
        next->body_lines = line_index(next->body.source, next->body.where + next->body_size) -
                           line_index(next->body.source, next->body.where);
    }
}

void location_describe(struct location location, struct diagnostic *out)
{
    struct source *source = location.source;
    if (!source)
        return;
    trace_to_file(source);
    const size_t index = line_index(source, location.where);
    const char *start = source->line_starts.items[index];
    const char *end = index + 1 < source->line_starts.count ? source->line_starts.items[index + 1] : source->end;
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    out->file = source->file;
    out->line = line_number(source, location.where);
    out->column = (size_t)(location.where - start) + 1;
    out->source_line = slice_between(start, end);
}
