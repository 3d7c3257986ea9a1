#include "info/diff/hunks.h"

#include "base/escape.h"

#include <inttypes.h>

enum { CONTEXT = 3 };

struct printer {
    struct buffer *out;
    const struct lines *a, *b;
    const size_t *partners;
    size_t x, y; // The next line of each.
};

// Two branches are equal only if their labels are.
static size_t *pair_lines(struct memory *memory, const struct lines *a, const struct lines *b)
{
    size_t *partners = align_sequences(memory, (struct sequence){a->keys.items, a->keys.count},
                                       (struct sequence){b->keys.items, b->keys.count});
    for (size_t i = 0; i < a->list.count; i++) {
        const size_t label = a->list.items[i].label;
        if (partners[i] != NO_PARTNER && label != NO_PARTNER && partners[label] != b->list.items[partners[i]].label)
            partners[i] = NO_PARTNER;
    }
    return partners;
}

static void append_line(struct buffer *out, char mark, const struct lines *lines, size_t index)
{
    buffer_append_char(out, mark);
    append_printable_line(
        out, (struct slice){lines->text.data + lines->list.items[index].start, lines->list.items[index].size});
    buffer_append_char(out, '\n');
}

static uint64_t address_at(const struct lines *lines, size_t index)
{
    return lines->list.count ? lines->list.items[index < lines->list.count ? index : index - 1].address : 0;
}

static size_t equal_run(const struct printer *printer)
{
    size_t size = 0;
    while (printer->x + size < printer->a->list.count && printer->partners[printer->x + size] == printer->y + size)
        size++;
    return size;
}

static void pass_equal(struct printer *printer, size_t count, bool is_shown)
{
    for (size_t i = 0; is_shown && i < count; i++)
        append_line(printer->out, ' ', printer->b, printer->y + i);
    printer->x += count;
    printer->y += count;
}

static void append_change(struct printer *printer)
{
    for (; printer->x < printer->a->list.count && printer->partners[printer->x] == NO_PARTNER; printer->x++)
        append_line(printer->out, '-', printer->a, printer->x);
    const size_t end = printer->x < printer->a->list.count ? printer->partners[printer->x] : printer->b->list.count;
    for (; printer->y < end; printer->y++)
        append_line(printer->out, '+', printer->b, printer->y);
}

void append_hunks(struct buffer *out, const struct lines *a, const struct lines *b, bool is_code)
{
    struct printer printer = {out, a, b, pair_lines(a->text.memory, a, b)};
    const size_t context = is_code ? CONTEXT : 0;
    for (bool is_first = true;; is_first = false) {
        size_t run = equal_run(&printer);
        const bool is_last = printer.x + run == a->list.count && printer.y + run == b->list.count;
        const size_t after = is_first ? 0 : run < context ? run : context;
        pass_equal(&printer, after, true);
        if (is_last)
            return;
        run -= after;
        const size_t before = run < context ? run : context;
        pass_equal(&printer, run - before, false);
        if (is_code && (is_first || run > before))
            buffer_printf(out, "@@ -0x%" PRIx64 " +0x%" PRIx64 " @@\n", address_at(a, printer.x),
                          address_at(b, printer.y));
        pass_equal(&printer, before, true);
        append_change(&printer);
    }
}
