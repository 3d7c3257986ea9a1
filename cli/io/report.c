#include "io/report.h"

#include "base/digits.h"
#include "base/escape.h"
#include "io/fd_io.h"
#include "io/terminal.h"

#include <unistd.h>

// A longer source line is cut this far on each side of the caret, so that many errors on one line stay cheap.
enum { LINE_CONTEXT = 240, FLUSH_SIZE = 64 * 1024 };

static const struct {
    const char *label, *colour;
} severities[] = {
    [SEVERITY_ERROR] = {"error: ", "\033[1;31m"},
    [SEVERITY_WARNING] = {"warning: ", "\033[1;35m"},
    [SEVERITY_NOTE] = {"note: ", "\033[1;36m"},
};

static void set_style(struct buffer *text, bool colour, const char *style)
{
    if (colour)
        buffer_append_text(text, style);
}

static void append_position(struct buffer *text, size_t number)
{
    buffer_append_char(text, ':');
    buffer_commit(text, put_unsigned(buffer_reserve(text, DIGITS_CAPACITY), number));
}

static void render_headline(const struct diagnostic *diagnostic, bool colour, struct buffer *text)
{
    set_style(text, colour, "\033[1m");
    append_printable(text, slice_of(diagnostic->file ? diagnostic->file : "wavesmith"));
    if (diagnostic->line)
        append_position(text, diagnostic->line);
    if (diagnostic->line && diagnostic->column)
        append_position(text, diagnostic->column);
    buffer_append_text(text, ": ");
    set_style(text, colour, severities[diagnostic->severity].colour);
    buffer_append_text(text, severities[diagnostic->severity].label);
    set_style(text, colour, "\033[0;1m");
    append_printable(text, slice_of(diagnostic->message));
    if (diagnostic->name)
        buffer_printf(text, " [%s]", diagnostic->name);
    set_style(text, colour, "\033[0m");
    buffer_append_char(text, '\n');
}

static bool is_utf8_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t character_start(struct slice line, size_t offset)
{
    for (int i = 0; i < 3 && offset > 0 && offset < line.size && is_utf8_continuation(line.data[offset]); i++)
        offset--;
    return offset;
}

static void render_source_line(struct slice line, size_t column, bool colour, struct buffer *text)
{
    const size_t caret = character_start(line, column - 1 < line.size ? column - 1 : line.size);
    const size_t from = caret > LINE_CONTEXT ? character_start(line, caret - LINE_CONTEXT) : 0;
    const size_t to = line.size - caret > LINE_CONTEXT ? character_start(line, caret + LINE_CONTEXT) : line.size;

    const size_t shown_start = text->size;
    buffer_append_text(text, from > 0 ? "..." : "");
    append_printable_line(text, slice_between(line.data + from, line.data + caret));
    const size_t shown_caret = text->size;
    append_printable_line(text, slice_between(line.data + caret, line.data + to));
    buffer_append_text(text, to < line.size ? "...\n" : "\n");

    // Tabs are repeated, so that the caret lines up whatever their width.
    for (size_t i = shown_start; i < shown_caret; i++)
        if (!is_utf8_continuation(text->data[i]))
            buffer_append_char(text, text->data[i] == '\t' ? '\t' : ' ');
    buffer_append_text(text, colour ? "\033[1;32m^\033[0m\n" : "^\n");
}

static void render_diagnostic(const struct diagnostic *diagnostic, bool colour, struct buffer *text)
{
    render_headline(diagnostic, colour, text);
    if (diagnostic->source_line.data && diagnostic->column)
        render_source_line(diagnostic->source_line, diagnostic->column, colour, text);
}

static void render_latest(void *context)
{
    struct reporter *reporter = context;
    render_diagnostic(reporter->latest, wants_colour(STDERR_FILENO), &reporter->text);
}

static void deliver(void *context, const struct diagnostic *diagnostic)
{
    struct reporter *reporter = context;
    reporter->latest = diagnostic;
    reporter->out_of_memory |= !memory_guard(reporter->text.memory, render_latest, reporter);
    if (reporter->text.size >= FLUSH_SIZE || (!reporter->holds_back && is_terminal(STDERR_FILENO)))
        reporter_flush(reporter);
}

void reporter_init(struct reporter *reporter, struct memory *memory)
{
    *reporter = (struct reporter){.diagnostics = {.deliver = deliver, .context = reporter}, .text = {.memory = memory}};
}

void reporter_flush(struct reporter *reporter)
{
    (void)write_all(STDERR_FILENO, buffer_slice(&reporter->text)); // There is nowhere left to report a failure.
    reporter->text.size = 0;
}
