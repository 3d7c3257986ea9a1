// Data: runs of zeros, strings and words, with addresses as expressions.
#include "dis/source/parts.h"

#include "base/digits.h"
#include "base/escape.h"
#include "base/search.h"
#include "dis/hex.h"
#include "object/elf/relocation.h"

#include <inttypes.h>

enum {
    WORDS_IN_A_LINE = 8,
    FEWEST_ZEROS = 16,
    SHORTEST_STRING = 4,
    LONGEST_STRING_LINE = 100,
    MOST_DATA_ALIGNMENT = 4
};

static size_t count_zeros(struct slice bytes)
{
    size_t count = 0;
    while (count < bytes.size && !bytes.data[count])
        count++;
    return count;
}

static bool is_text(char c)
{
    return (c >= ' ' && c <= '~') || c == '\n' || c == '\t';
}

// Numbers often look like text for a few bytes, so a string is taken only where the data starts or a string has ended.
static size_t write_strings(struct stream *out, struct slice bytes)
{
    size_t done = 0;
    for (size_t size = 0; done < bytes.size; done += size + 1) {
        for (size = 0; done + size < bytes.size && is_text(bytes.data[done + size]);)
            size++;
        const bool is_whole = !done && size + 1 == bytes.size && bytes.size % 4;
        if (done + size == bytes.size || bytes.data[done + size] ||
            (size < (done ? 1 : 2 * SHORTEST_STRING) && !is_whole))
            break;
        for (size_t at = 0; at <= size; at += LONGEST_STRING_LINE) {
            const bool is_last = size - at < LONGEST_STRING_LINE;
            buffer_append_text(&out->text, is_last ? "\t.asciz " : "\t.ascii ");
            append_quoted(&out->text,
                          (struct slice){bytes.data + done + at, is_last ? size - at : LONGEST_STRING_LINE});
            buffer_append_char(&out->text, '\n');
            stream_flush_if_full(out);
        }
    }
    return done;
}

static size_t write_line(struct buffer *out, struct slice bytes)
{
    char *p = buffer_reserve(out, 16 * WORDS_IN_A_LINE);
    size_t size = count_zeros(bytes);
    if (size == bytes.size || size >= FEWEST_ZEROS) {
        size -= size == bytes.size ? 0 : size % 4;
        p = put_unsigned(PUT_TEXT(p, "\t.zero "), size);
    } else if (bytes.size < 4) {
        for (size = 0; size < bytes.size; size++)
            p = put_hex(size ? PUT_TEXT(p, ", ") : PUT_TEXT(p, "\t.byte "), (unsigned char)bytes.data[size]);
    } else {
        for (size = 0; size + 4 <= bytes.size && size < 4 * WORDS_IN_A_LINE; size += 4)
            p = put_hex8(size ? PUT_TEXT(p, ", 0x") : PUT_TEXT(p, "\t.long 0x"), load32(bytes.data + size), LOWER_CASE);
    }
    buffer_commit(out, PUT_TEXT(p, "\n"));
    return size;
}

void write_bytes(struct stream *out, struct slice bytes)
{
    size_t done = 0;
    // A table of strings starts with an empty one.
    if (bytes.size > 1 && !bytes.data[0] && bytes.size % 4 && !bytes.data[bytes.size - 1] && is_text(bytes.data[1]))
        done = write_line(&out->text, (struct slice){bytes.data, 1});
    done += write_strings(out, (struct slice){bytes.data + done, bytes.size - done});
    while (done < bytes.size && !out->failed) {
        done += write_line(&out->text, (struct slice){bytes.data + done, bytes.size - done});
        stream_flush_if_full(out);
    }
}

// Returns the field's size, or 0 if it cannot be a statement of its own.
static size_t write_distance(struct writer *writer, const struct reference *field, uint64_t end)
{
    if (!field->is_data || field->size > end - field->at || peek_relocation(writer, field->at + field->size))
        return 0;
    write_marks_around(writer, field->at, field->size, field);
    if (field->kind == REFERENCE_FRAME_STEP) {
        write_frame_step(writer, field);
    } else {
        buffer_append_text(writer->out, field->size == 8 ? "\t.quad " : "\t.long ");
        append_reference(writer->out, writer, field);
        buffer_append_char(writer->out, '\n');
    }
    return field->size;
}

// Returns the field's size, or 0 if the relocation needs a directive of its own.
static size_t write_address(struct writer *writer, const struct object_relocation *relocation, uint64_t end)
{
    const size_t size = relocation_kind(relocation->type)->size;
    const bool is_plain = relocation->type == RELOCATION_ABS64 || relocation->type == RELOCATION_ABS32 ||
                          relocation->type == RELOCATION_REL32;
    const char *const specifier = is_plain ? "" : relocation_specifier(relocation->type);
    struct writer after = *writer;
    after.next_relocation++;
    if (!specifier || !can_name_target(writer->source, writer->section, relocation) ||
        size > end - relocation->offset || peek_relocation(&after, relocation->offset + size) ||
        !field_is_blank(writer, relocation))
        return 0;
    write_marks(writer, relocation->offset, size);
    buffer_append_text(writer->out, size == 8 ? "\t.quad " : "\t.long ");
    append_relocation(writer->out, writer->source, writer->section, relocation, specifier, 0);
    buffer_append_text(writer->out, relocation->type == RELOCATION_REL32 ? "-.\n" : "\n");
    take_relocation(writer);
    return size;
}

// The original alignment is not recorded, so a variable keeps as much of it as any instruction can need.
static void keep_aligned(struct writer *writer, uint64_t at)
{
    const struct section_index *index = section_index(&writer->source->code, writer->section);
    if (!at || writer->next_symbol == index->symbols.count || index->symbols.items[writer->next_symbol]->value != at ||
        index->symbols.items[writer->next_symbol]->type != STT_OBJECT)
        return;
    const int alignment = __builtin_ctzll(at | writer->section->alignment | 1U << MOST_DATA_ALIGNMENT);
    if (alignment)
        buffer_printf(writer->out, "\t.p2align %d, 0\n", alignment);
}

static const struct kernel *descriptor_at(const struct writer *writer, uint64_t at, uint64_t end)
{
    const struct source_section *section = &writer->source->sections[writer->section->ordinal];
    const size_t found =
        PARTITION_POINT(section->descriptors.count, i, section->descriptors.items[i]->descriptor->value < at);
    const struct kernel *kernel = found < section->descriptors.count ? section->descriptors.items[found] : NULL;
    return kernel && kernel->descriptor->value == at && kernel->descriptor_bytes.size <= end - at ? kernel : NULL;
}

// Returns where it stopped, which is the next mark at the latest.
static uint64_t write_statement(struct writer *writer, uint64_t at, uint64_t end)
{
    write_sizes(writer, at);
    const struct kernel *kernel = descriptor_at(writer, at, end);
    if (kernel) {
        write_descriptor(writer, kernel);
        return at + kernel->descriptor_bytes.size;
    }
    keep_aligned(writer, at);
    const struct object_relocation *relocation = peek_relocation(writer, at + 1);
    const struct reference *field = field_at(writer, at);
    const size_t size = relocation && relocation->offset == at ? write_address(writer, relocation, end)
                        : field                                ? write_distance(writer, field, end)
                                                               : 0;
    if (size)
        return at + size;
    write_marks(writer, at, 1);
    write_relocation_directives(writer, at, at + 1);
    const uint64_t next = writer->next_mark < end ? writer->next_mark : end;
    if (writer->section->type == SHT_NOBITS)
        buffer_printf(writer->out, "\t.zero %" PRIu64 "\n", next - at);
    else
        write_bytes(writer->job->out, (struct slice){writer->section->data + at, next - at});
    return next;
}

void write_data(struct writer *writer, uint64_t at, uint64_t end)
{
    while (at < end && !writer->job->out->failed) {
        at = write_statement(writer, at, end);
        stream_flush_if_full(writer->job->out);
    }
}
