// text = (byte | '[' byte* ']' | '#' COMMENT)*, with blanks or commas between them.
// Bytes in brackets are decoded apart from their neighbours, and only up to the first that are no instruction.
#include "asm/byte_text.h"

#include "asm/encoding_comment.h"
#include "base/characters.h"
#include "base/scan.h"

enum { WORD_SIZE = 4 };

struct place {
    const char *where, *line_start;
    size_t line;
};

struct reader {
    const struct source_file *file;
    const struct byte_text_options *options;
    struct buffer *listing;
    struct diagnostics *diagnostics;
    struct place cursor;
    // Bytes that wait until there are enough for any instruction, with the place of each.
    char bytes[INSTRUCTION_MAX_SIZE];
    struct place places[INSTRUCTION_MAX_SIZE];
    size_t count;
    struct slice reported_line;
    bool in_group, group_failed, failed;
};

static void report(struct reader *reader, enum severity severity, struct place place, const char *message)
{
    if (reader->reported_line.data != place.line_start)
        reader->reported_line = (struct slice){place.line_start, strcspn(place.line_start, "\r\n")};
    diagnostics_send(reader->diagnostics, &(struct diagnostic){.severity = severity,
                                                               .message = message,
                                                               .file = reader->file->name,
                                                               .line = place.line,
                                                               .column = (size_t)(place.where - place.line_start) + 1,
                                                               .source_line = reader->reported_line});
    reader->failed |= severity == SEVERITY_ERROR;
}

static void decode_first(struct reader *reader)
{
    struct instruction instruction;
    size_t size = reader->count < WORD_SIZE || reader->in_group ? reader->count : WORD_SIZE;
    if (decode_instruction(reader->options->target, reader->bytes, reader->count, &instruction)) {
        append_instruction_line(reader->listing, reader->options->target, &instruction, (struct pending_field){0},
                                reader->options->show_encoding);
        size = instruction.size;
    } else {
        report(reader, SEVERITY_WARNING, reader->places[0], "invalid instruction encoding");
        reader->group_failed = reader->in_group;
        reader->failed |= reader->in_group;
    }
    reader->count -= size;
    memmove(reader->bytes, reader->bytes + size, reader->count);
    memmove(reader->places, reader->places + size, reader->count * sizeof *reader->places);
}

static void decode_all(struct reader *reader)
{
    while (reader->count)
        decode_first(reader);
    reader->group_failed = false;
}

// byte = '0x' HEX_DIGIT+ | '0b' BIT+ | '0' OCTAL_DIGIT* | DIGIT+. Gives more than 255 for anything else.
static unsigned parse_byte(struct slice token)
{
    const int letter = token.size > 2 && token.data[0] == '0' ? token.data[1] | 0x20 : 0;
    const bool has_prefix = letter == 'x' || letter == 'b' || letter == 'o';
    const unsigned base = letter == 'x' ? 16 : letter == 'b' ? 2 : token.data[0] == '0' ? 8 : 10;
    unsigned value = token.size ? 0 : UINT8_MAX + 1;
    for (size_t i = has_prefix ? 2 : 0; i < token.size && value <= UINT8_MAX; i++)
        value = hex_digit_value(token.data[i]) < base ? value * base + hex_digit_value(token.data[i]) : UINT8_MAX + 1;
    return value;
}

static void read_byte(struct reader *reader)
{
    const char *p = reader->cursor.where;
    struct slice token = {p, 2};
    unsigned value = hex_digit_value(p[1]) < 16 ? hex_digit_value(p[0]) << 4 | hex_digit_value(p[1]) : UINT8_MAX + 1;
    if (!reader->options->is_hex) {
        token.size = strcspn(p, " \t\r\n,#[]");
        value = parse_byte(token);
    }
    if (value > UINT8_MAX) {
        char description[CHARACTER_DESCRIPTION_CAPACITY];
        const char *odd = p;
        while (odd < p + token.size && *odd && !is_lookalike(odd))
            odd++;
        report(reader, SEVERITY_ERROR, reader->cursor,
               odd < p + token.size && *odd ? describe_stray_character(odd, description)
               : reader->options->is_hex    ? "invalid input token: expected two hexadecimal digits"
                                            : "invalid input token: expected a byte, such as 0x7e");
        reader->cursor.where += 1 + strcspn(p + 1, "\n");
        reader->count = 0;
        return;
    }
    if (!reader->group_failed) {
        reader->bytes[reader->count] = (char)value;
        reader->places[reader->count++] = reader->cursor;
    }
    if (reader->count == INSTRUCTION_MAX_SIZE)
        decode_first(reader);
    reader->cursor.where += token.size;
}

static void read_bracket(struct reader *reader)
{
    const bool opens = *reader->cursor.where == '[';
    decode_all(reader);
    if (opens == reader->in_group)
        report(reader, SEVERITY_ERROR, reader->cursor,
               opens ? "brackets cannot nest" : "this ']' has no '[' before it");
    reader->in_group = opens;
    reader->cursor.where++;
}

bool disassemble_byte_text(const struct source_file *file, const struct byte_text_options *options,
                           struct buffer *listing, struct diagnostics *diagnostics)
{
    const char *start = file->text.data + byte_order_mark_size(file->text);
    const char *end = file->text.data + file->text.size;
    const char *problem = why_not_source(file->text);
    if (problem) {
        diagnostics_report(diagnostics, SEVERITY_ERROR, file->name, "the file %s", problem);
        return false;
    }
    struct reader reader = {file, options, listing, diagnostics, .cursor = {start, start, 1}};
    for (const char *p; (p = reader.cursor.where) < end;) {
        if (*p == '\n') {
            reader.cursor = (struct place){p + 1, p + 1, reader.cursor.line + 1};
        } else if (*p == '#') {
            const char *line_end = memchr(p, '\n', (size_t)(end - p));
            reader.cursor.where = line_end ? line_end : end;
        } else if (*p == '[' || *p == ']') {
            read_bracket(&reader);
        } else if (char_is(*p, CHAR_BLANK) || *p == ',' || *p == '\r') {
            reader.cursor.where++;
        } else {
            read_byte(&reader);
        }
    }
    decode_all(&reader);
    if (reader.in_group)
        report(&reader, SEVERITY_ERROR, reader.cursor, "a '[' is never closed");
    return !reader.failed;
}
