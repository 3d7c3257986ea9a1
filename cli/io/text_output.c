#include "io/text_output.h"

#include "io/terminal.h"

#define LABEL_COLOUR "\033[1;33m"
#define DIRECTIVE_COLOUR "\033[36m"
#define MNEMONIC_COLOUR "\033[1m"
#define COMMENT_COLOUR "\033[2m"
#define NO_COLOUR "\033[0m"

// The sink may run on any thread, so it gathers text without allocating.
struct painter {
    struct output *output;
    size_t size;
    char text[16 * 1024];
};

static void put(struct painter *painter, struct slice text)
{
    if (text.size > sizeof painter->text - painter->size) {
        output_write(painter->output, (struct slice){painter->text, painter->size});
        painter->size = 0;
    }
    if (text.size > sizeof painter->text) {
        output_write(painter->output, text);
        return;
    }
    memcpy(painter->text + painter->size, text.data, text.size);
    painter->size += text.size;
}

static void paint(struct painter *painter, const char *colour, const char *start, const char *end)
{
    if (start == end)
        return;
    put(painter, slice_of(colour));
    put(painter, slice_between(start, end));
    put(painter, SLICE(NO_COLOUR));
}

static const char *find_comment(const char *p, const char *end)
{
    for (bool quoted = false; p < end; p++) {
        if (!quoted && (*p == ';' || slice_starts_with(slice_between(p, end), "//")))
            return p;
        quoted ^= *p == '"';
        p += *p == '\\' && p + 1 < end;
    }
    return end;
}

static void paint_line(struct painter *painter, const char *start, const char *end)
{
    const char *const comment = find_comment(start, end);
    const char *word_end = start;
    if (comment > start && *start == '\t') {
        while (word_end < comment && *word_end != ' ')
            word_end++;
        paint(painter, memchr(start, '.', (size_t)(word_end - start)) ? DIRECTIVE_COLOUR : MNEMONIC_COLOUR, start,
              word_end);
    } else if (comment > start && *start != ' ' && comment[-1] == ':') {
        paint(painter, LABEL_COLOUR, start, word_end = comment);
    }
    put(painter, slice_between(word_end, comment));
    paint(painter, COMMENT_COLOUR, comment, end);
}

// Streams are flushed at the ends of lines.
static bool write_in_colour(void *context, const char *data, size_t size)
{
    struct painter painter;
    painter.output = context;
    painter.size = 0;
    for (const char *const end = data + size; data < end;) {
        const char *const line_end = memchr(data, '\n', (size_t)(end - data));
        paint_line(&painter, data, line_end ? line_end : end);
        put(&painter, (struct slice){"\n", line_end != NULL});
        data = line_end ? line_end + 1 : end;
    }
    output_write(painter.output, (struct slice){painter.text, painter.size});
    return !painter.output->error;
}

bool text_output_open(struct text_output *text, struct memory *memory, struct diagnostics *diagnostics,
                      const char *path, enum text_kind kind)
{
    if (!output_open(&text->output, path ? path : "-", diagnostics))
        return false;
    text->errors_before = diagnostics->error_count;
    text->stream = (struct stream){.text.memory = memory, .sink = output_sink(&text->output)};
    if (kind == TEXT_ASSEMBLY && wants_colour(text->output.descriptor))
        text->stream.sink = (struct sink){write_in_colour, &text->output};
    return true;
}

bool text_output_close(struct text_output *text)
{
    stream_flush(&text->stream);
    if (text->output.diagnostics->error_count == text->errors_before || text->output.error)
        return output_commit(&text->output);
    output_discard(&text->output);
    return false;
}
