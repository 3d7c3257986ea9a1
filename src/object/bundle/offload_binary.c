// Version 1 has one entry, and a string is the offsets of its key and its value. Version 2 has any number of entries,
// and a string also has the size of its value. All offsets count from the header.
#include "object/bundle/offload_binary.h"

#include "base/bytes.h"

#include <inttypes.h>

struct header {
    char magic[4];
    uint32_t version;
    uint64_t size, entries_offset;
    uint64_t entry_count; // In version 1, the size of the entry.
};

struct entry {
    uint16_t image_kind, offload_kind;
    uint32_t flags;
    uint64_t strings_offset, string_count, image_offset, image_size;
};

enum { OFFLOAD_OPENMP = 1, OFFLOAD_CUDA = 2, OFFLOAD_SYCL = 8 };

// No triple or target id is nearly this long.
enum { LONGEST_STRING = 256 };

struct parser {
    struct slice bytes;
    size_t string_size;
    size_t unclaimed; // Sound entries share no tables and no images, which keeps the work in step with the file.
};

static bool claim(struct parser *parser, uint64_t offset, uint64_t count, size_t item_size)
{
    if (offset > parser->bytes.size || count > (parser->bytes.size - offset) / item_size ||
        count * item_size > parser->unclaimed)
        return false;
    parser->unclaimed -= count * item_size;
    return true;
}

static struct slice string_at(const struct parser *parser, uint64_t offset)
{
    if (offset >= parser->bytes.size)
        return SLICE("");
    const size_t left = parser->bytes.size - offset;
    const char *const text = parser->bytes.data + offset;
    return (struct slice){text, strnlen(text, left < LONGEST_STRING ? left : LONGEST_STRING)};
}

static struct slice value_of(const struct parser *parser, const struct entry *entry, const char *key)
{
    for (uint64_t i = 0; i < entry->string_count; i++) {
        const char *const pair = parser->bytes.data + entry->strings_offset + i * parser->string_size;
        if (slice_is(string_at(parser, load64(pair)), key))
            return string_at(parser, load64(pair + 8));
    }
    return SLICE("");
}

// HIP has had more than one number.
static struct slice id_of(const struct parser *parser, const struct entry *entry, struct memory *memory)
{
    const char *kind = entry->offload_kind == OFFLOAD_OPENMP ? "openmp"
                       : entry->offload_kind == OFFLOAD_CUDA ? "cuda"
                       : entry->offload_kind == OFFLOAD_SYCL ? "sycl"
                                                             : "hip";
    const struct slice triple = value_of(parser, entry, "triple");
    const struct slice processor = value_of(parser, entry, "arch");
    struct buffer id = {.memory = memory};
    buffer_printf(&id, "%s-%.*s--%.*s", kind, SLICE_ARGS(triple), SLICE_ARGS(processor));
    return buffer_slice(&id);
}

static bool refuse(const struct bundle_reader *reader, const char *problem)
{
    diagnostics_report(reader->diagnostics, SEVERITY_ERROR, reader->file,
                       "the offload binary at offset 0x%" PRIx64 " %s", reader->file_offset, problem);
    return false;
}

bool offload_binary_read(const struct bundle_reader *reader, struct slice bytes, struct bundle *out)
{
    *out = (struct bundle){0};
    struct header header;
    if (bytes.size < sizeof header)
        return refuse(reader, "is cut off in its header");
    memcpy(&header, bytes.data, sizeof header);
    if (header.version != 1 && header.version != 2)
        return refuse(reader, "has a version of the format other than 1 and 2");
    if (header.size < sizeof header || header.size > bytes.size)
        return refuse(reader, "is cut off: it is not as long as its header says");
    struct parser parser = {{bytes.data, header.size}, header.version == 1 ? 16 : 24, header.size};
    const uint64_t count = header.version == 1 ? 1 : header.entry_count;
    if (!claim(&parser, header.entries_offset, count, sizeof(struct entry)))
        return refuse(reader, "is damaged: its entries lie outside it");
    for (uint64_t i = 0; i < count; i++) {
        struct entry entry;
        memcpy(&entry, bytes.data + header.entries_offset + i * sizeof entry, sizeof entry);
        if (!claim(&parser, entry.strings_offset, entry.string_count, parser.string_size) ||
            !claim(&parser, entry.image_offset, entry.image_size, 1))
            return refuse(reader, "is damaged: the strings or the image of an entry lie outside it, or overlap others");
        const struct slice id = id_of(&parser, &entry, reader->memory);
        *VECTOR_PUSH(reader->memory, out->entries) =
            (struct bundle_entry){id, {bytes.data + entry.image_offset, entry.image_size}};
    }
    out->stored_size = header.size;
    return true;
}
