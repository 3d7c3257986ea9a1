#include "object/bundle/writer.h"

#include "base/name_map.h"
#include "object/bundle/entry_id.h"

#include <zlib.h>
#include <zstd.h>

static bool refuse_pair(struct diagnostics *diagnostics, struct slice first, struct slice second, const char *reason)
{
    diagnostics_report(diagnostics, SEVERITY_ERROR, NULL, "one bundle cannot hold both '%.*s' and '%.*s': %s",
                       SLICE_ARGS(first), SLICE_ARGS(second), reason);
    return false;
}

bool bundle_ids_agree(struct memory *memory, const struct bundle_entry *entries, size_t count,
                      struct diagnostics *diagnostics)
{
    struct name_map by_id = {0};
    struct name_map by_processor = {0};
    for (const struct bundle_entry *entry = entries; entry < entries + count; entry++) {
        void **same = name_map_slot(memory, &by_id, entry->id);
        if (*same)
            return refuse_pair(diagnostics, entry->id, entry->id, "they are the same");
        *same = (void *)entry;
        struct entry_id id;
        struct entry_id earlier;
        if (!entry_id_parse(entry->id, &id))
            continue;
        const struct bundle_entry **first =
            (const struct bundle_entry **)name_map_slot(memory, &by_processor, entry_id_without_settings(memory, id));
        *first = *first ? *first : entry;
        if (entry_id_parse((*first)->id, &earlier) && !entry_ids_set_same_features(&earlier, &id))
            return refuse_pair(diagnostics, (*first)->id, entry->id,
                               "their target ids conflict, since a feature must be set in all or none of a "
                               "processor's ids");
    }
    return true;
}

// The first `size` bytes of the number.
static void append_number(struct buffer *out, uint64_t value, size_t size)
{
    buffer_append(out, &value, size);
}

// The alignment need not be a power of two.
static uint64_t round_up(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static void write_plain(const struct bundle_entry *entries, size_t count, uint64_t alignment, struct image *out)
{
    uint64_t offset = BUNDLE_HEADER_SIZE;
    for (size_t i = 0; i < count; i++)
        offset += BUNDLE_ENTRY_HEADER_SIZE + entries[i].id.size;
    struct buffer table = {.memory = out->memory};
    buffer_append_text(&table, BUNDLE_MAGIC);
    append_number(&table, count, 8);
    for (size_t i = 0; i < count; i++) {
        offset = round_up(offset, alignment);
        append_number(&table, offset, 8);
        append_number(&table, entries[i].bytes.size, 8);
        append_number(&table, entries[i].id.size, 8);
        buffer_append_slice(&table, entries[i].id);
        offset += entries[i].bytes.size;
    }
    image_append(out, table.data, table.size);
    for (size_t i = 0; i < count; i++) {
        image_pad_to(out, round_up(out->size, alignment));
        image_append(out, entries[i].bytes.data, entries[i].bytes.size);
    }
}

// Each has room for any result, so it can fail only for lack of memory.
static struct slice pack_zlib(struct memory *memory, struct slice plain)
{
    uLongf size = compressBound(plain.size);
    char *const packed = memory_resize(memory, NULL, size, 1);
    if (compress((Bytef *)packed, &size, (const Bytef *)plain.data, plain.size) != Z_OK)
        memory_fail(memory);
    return (struct slice){packed, size};
}

// The code for one processor is much like that for the next, and lies far from it.
static struct slice pack_zstd(struct memory *memory, struct slice plain, int level)
{
    const size_t capacity = ZSTD_compressBound(plain.size);
    char *const packed = memory_resize(memory, NULL, capacity, 1);
    ZSTD_CCtx *const context = ZSTD_createCCtx();
    if (!context)
        memory_fail(memory);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    const size_t size = ZSTD_compress2(context, packed, capacity, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        memory_fail(memory);
    return (struct slice){packed, size};
}

static bool write_compressed(struct slice plain, const struct bundle_format *format, struct image *out)
{
    const struct slice packed = format->method == COMPRESSION_ZLIB ? pack_zlib(out->memory, plain)
                                                                   : pack_zstd(out->memory, plain, format->level);
    const uint64_t total = compressed_header_size(format->version) + packed.size;
    const size_t width = format->version < 3 ? 4 : 8;
    struct buffer header = {.memory = out->memory};
    buffer_append_text(&header, COMPRESSED_BUNDLE_MAGIC);
    append_number(&header, format->version, 2);
    append_number(&header, format->method, 2);
    if (format->version > 1)
        append_number(&header, total, width);
    append_number(&header, plain.size, width);
    append_number(&header, bundle_hash(plain), 8);
    image_append(out, header.data, header.size);
    image_append(out, packed.data, packed.size);
    return width == 8 || (total | plain.size) <= UINT32_MAX;
}

bool bundle_write(const struct bundle_entry *entries, size_t count, const struct bundle_format *format,
                  struct image *out)
{
    struct image plain = {.memory = out->memory};
    write_plain(entries, count, format->alignment, format->version ? &plain : out);
    return !format->version || write_compressed(image_flatten(&plain), format, out);
}
