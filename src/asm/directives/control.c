// Directives that steer the assembly: other files, messages, and the end.
#include "asm/directives/data.h"
#include "asm/directives/directive.h"
#include "asm/source/comment.h"

#include <inttypes.h>

static bool read_file(struct assembler *as, struct slice path, const char *where, struct source_file *out)
{
    const struct include_reader *reader = &as->options->includes;
    if (!reader->read)
        return asm_error(as, as->statement, "reading other files is turned off");
    if (memchr(path.data, '\0', path.size))
        return asm_error(as, where, "a file name cannot hold a NUL byte");
    const struct source *source = as->sources.top;
    while (source->name.size)
        source = source->parent.source;
    as->message.size = 0;
    buffer_append_slice(&as->message, path);
    *out = (struct source_file){0};
    const char *problem = reader->read(reader->context, buffer_text(&as->message), source->file, out);
    return !problem || asm_error(as, where, "cannot read '%.*s': %s", SLICE_ARGS(path), problem);
}

// .include string
static bool handle_include(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    struct slice path;
    struct source_file file;
    if (!asm_read_string(as, &path) || !asm_expect_end(as))
        return false;
    if (read_file(as, path, where, &file))
        return source_enter_file(as, &file);
    // What follows needs the file's macros and symbols, so its errors would only bury this one.
    asm_halt(as);
    return false;
}

// .incbin string [',' [skip] [',' count]]
static bool handle_incbin(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    struct slice path;
    struct source_file file = {0};
    int64_t skip = 0;
    int64_t count = INT64_MAX;
    if (!asm_read_string(as, &path) || !read_optional_number(as, &skip) || !read_optional_number(as, &count) ||
        !asm_expect_end(as) || !read_file(as, path, where, &file))
        return false;
    if (skip < 0 || count < 0)
        return asm_error(as, as->statement, "the %s is negative", skip < 0 ? "offset" : "count");
    if ((uint64_t)skip > file.text.size)
        return asm_error(as, as->statement, "the offset %" PRId64 " lies beyond the file's %zu bytes", skip,
                         file.text.size);
    const size_t left = file.text.size - (size_t)skip;
    if (count != INT64_MAX && (uint64_t)count > left && !as->options->allow_truncation)
        return asm_error(as, as->statement, "the count is %" PRId64 ", but the file has only %zu more bytes", count,
                         left);
    asm_charge(as, INCLUSION_COST);
    emit_listed_bytes(as, (struct slice){file.text.data + skip, (uint64_t)count < left ? (size_t)count : left});
    return true;
}

// A message stands as it was written, escapes and all.
static bool read_message(struct assembler *as, struct slice *out)
{
    const char *start = asm_peek(as);
    const char *after = *start == '"' ? skip_string(start, as->sources.top->end) : NULL;
    if (!after)
        return asm_read_string(as, out);
    *out = slice_between(start + 1, after - 1);
    as->cursor = after;
    return asm_expect_end(as);
}

// (.error | .err | .warning) [string]
static bool handle_message(struct assembler *as, int severity)
{
    struct slice text = severity == SEVERITY_ERROR ? SLICE("the source asks for an error here")
                                                   : SLICE("the source asks for a warning here");
    if (!asm_at_end(as) && !read_message(as, &text))
        return false;
    if (severity == SEVERITY_ERROR)
        return asm_error(as, as->statement, "%.*s", SLICE_ARGS(text));
    asm_warning(as, NULL, as->statement, "%.*s", SLICE_ARGS(text));
    return true;
}

// .print string
static bool handle_print(struct assembler *as, int variant)
{
    (void)variant;
    struct slice text;
    if (!read_message(as, &text))
        return false;
    if (as->options->printed) {
        asm_charge(as, 2 * text.size);
        buffer_append_slice(as->options->printed, text);
        buffer_append_char(as->options->printed, '\n');
    }
    return true;
}

static bool handle_abort(struct assembler *as, int variant)
{
    (void)variant;
    asm_error(as, as->statement, "the source asks to abort here");
    asm_halt(as);
    return false;
}

static bool handle_end(struct assembler *as, int variant)
{
    (void)variant;
    if (!asm_expect_end(as))
        return false;
    source_stop(as);
    return true;
}

static bool handle_ignored(struct assembler *as, int variant)
{
    (void)variant;
    as->cursor = skip_statement(as, as->cursor);
    return true;
}

const struct directive control_directives[] = {
    {".include", handle_include, 0},
    {".incbin", handle_incbin, 0},
    {".error", handle_message, SEVERITY_ERROR},
    {".err", handle_message, SEVERITY_ERROR},
    {".warning", handle_message, SEVERITY_WARNING},
    {".print", handle_print, 0},
    {".abort", handle_abort, 0},
    {".end", handle_end, 0},
    {".line", handle_ignored, 0},
    {0},
};
