// A plain bundle:       magic, entry count, then for each entry its offset, its size, the size of its id, and the id.
// A compressed bundle:  magic, version, method, [stored size,] plain size, hash, then a plain bundle, compressed.
//
// The numbers of a plain bundle have 64 bits. The sizes of a compressed one have 32 before version 3. The hash is the
// first 8 bytes of the plain bundle's MD5.
#include "object/bundle/bundle.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <md5.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { MAGIC_SIZE = sizeof BUNDLE_MAGIC - 1, HASH_SIZE = 8 };

struct compressed_header {
    unsigned version, method;
    size_t size;
    uint64_t stored_size; // Version 1 does not say; then it is all that follows.
    uint64_t plain_size;
};

__attribute__((format(printf, 2, 3))) static bool damaged(const struct bundle_reader *reader, const char *format, ...)
{
    struct buffer message = {.memory = reader->memory};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    diagnostics_report(reader->diagnostics, SEVERITY_ERROR, reader->file,
                       "the offload bundle at offset 0x%" PRIx64 " %s", reader->file_offset, buffer_text(&message));
    return false;
}

static bool read_plain(const struct bundle_reader *reader, struct slice bytes, struct bundle *out)
{
    if (!slice_starts_with(bytes, BUNDLE_MAGIC))
        return damaged(reader, "does not start with " BUNDLE_MAGIC);
    if (bytes.size < BUNDLE_HEADER_SIZE)
        return damaged(reader, "is cut off in its header");
    const uint64_t count = load64(bytes.data + MAGIC_SIZE);
    size_t at = BUNDLE_HEADER_SIZE;
    size_t end = 0;
    size_t unclaimed = bytes.size;
    uint64_t offset_bits = CODE_OBJECT_ALIGNMENT;
    for (uint64_t i = 1; i <= count; i++) {
        const char *const header = bytes.data + at;
        if (bytes.size - at < BUNDLE_ENTRY_HEADER_SIZE ||
            load64(header + 16) > bytes.size - at - BUNDLE_ENTRY_HEADER_SIZE)
            return damaged(reader, "is cut off in its table, at entry %" PRIu64 " of %" PRIu64, i, count);
        const uint64_t size = load64(header + 8);
        const uint64_t offset = size ? load64(header) : 0;
        const struct slice id = {header + BUNDLE_ENTRY_HEADER_SIZE, load64(header + 16)};
        at += BUNDLE_ENTRY_HEADER_SIZE + id.size;
        if (offset > bytes.size || size > bytes.size - offset)
            return damaged(reader,
                           "is cut off: its entry '%.*s' has %" PRIu64 " bytes at 0x%" PRIx64
                           ", but the data ends at 0x%zx",
                           SLICE_ARGS(id), size, offset, bytes.size);
        if (size > unclaimed)
            return damaged(reader, "is damaged: its entry '%.*s' overlaps another", SLICE_ARGS(id));
        unclaimed -= size;
        offset_bits |= offset;
        end = offset + size > end ? offset + size : end;
        *VECTOR_PUSH(reader->memory, out->entries) = (struct bundle_entry){id, {bytes.data + offset, size}};
    }
    out->stored_size = at > end ? at : end;
    out->format.alignment = offset_bits & -offset_bits;
    return true;
}

static bool read_compressed_header(const struct bundle_reader *reader, struct slice bytes,
                                   struct compressed_header *header)
{
    const unsigned version = bytes.size < 8 ? 1 : load16(bytes.data + 4);
    if (version < 1 || version > 3)
        return damaged(reader, "is compressed in version %u of the format; versions 1 to 3 are known", version);
    const size_t size = compressed_header_size(version);
    if (bytes.size < size)
        return damaged(reader, "is cut off in its compression header");
    const char *const sizes = bytes.data + 8;
    *header = (struct compressed_header){
        .version = version,
        .method = load16(bytes.data + 6),
        .size = size,
        .stored_size = version == 1   ? bytes.size
                       : version == 2 ? load32(sizes)
                                      : load64(sizes),
        .plain_size = version == 1   ? load32(sizes)
                      : version == 2 ? load32(sizes + 4)
                                     : load64(sizes + 8),
    };
    if (header->method != COMPRESSION_ZLIB && header->method != COMPRESSION_ZSTD)
        return damaged(reader, "is compressed by method %u, which is neither zlib nor zstd", header->method);
    if (header->stored_size < size || header->stored_size > bytes.size)
        return damaged(reader, "is cut off: its compression header gives it %" PRIu64 " bytes, but there are %zu",
                       header->stored_size, bytes.size);
    if (header->plain_size > reader->decompressed_limit)
        return damaged(reader,
                       "decompresses to %" PRIu64 " bytes, past the limit of %" PRIu64
                       "; --max-decompressed-size raises it",
                       header->plain_size, reader->decompressed_limit);
    return true;
}

// Each of these two cuts `packed` to what it used and `*size` to what it made, and returns NULL or what went wrong.
static const char *unpack_zlib(struct memory *memory, struct slice *packed, char *plain, size_t *size)
{
    uLongf made = *size;
    uLong used = packed->size;
    const int status = uncompress2((Bytef *)plain, &made, (const Bytef *)packed->data, &used);
    if (status == Z_MEM_ERROR)
        memory_fail(memory);
    packed->size = used;
    *size = made;
    return status == Z_OK ? NULL : zError(status);
}

static const char *unpack_zstd(struct memory *memory, struct slice *packed, char *plain, size_t *size)
{
    packed->size = ZSTD_findFrameCompressedSize(packed->data, packed->size);
    *size = ZSTD_isError(packed->size) ? packed->size : ZSTD_decompress(plain, *size, packed->data, packed->size);
    if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
        memory_fail(memory);
    return ZSTD_isError(*size) ? ZSTD_getErrorName(*size) : NULL;
}

uint64_t bundle_hash(struct slice plain)
{
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)plain.data, plain.size);
    MD5Final(digest, &state);
    return load64(digest);
}

static bool read_compressed(const struct bundle_reader *reader, struct slice bytes, struct bundle *out)
{
    struct compressed_header header = {0};
    if (!read_compressed_header(reader, bytes, &header))
        return false;
    struct slice packed = {bytes.data + header.size, header.stored_size - header.size};
    size_t size = header.plain_size;
    char *const plain = memory_resize(reader->memory, NULL, size, 1);
    const char *const problem =
        (header.method == COMPRESSION_ZLIB ? unpack_zlib : unpack_zstd)(reader->memory, &packed, plain, &size);
    if (problem)
        return damaged(reader, "has damaged %s data: %s", header.method == COMPRESSION_ZLIB ? "zlib" : "zstd", problem);
    if (size != header.plain_size)
        return damaged(reader, "decompresses to %zu bytes, but its header says %" PRIu64, size, header.plain_size);
    // Clang's zstd data has no checksum of its own, so a flipped bit may well decompress.
    if (bundle_hash((struct slice){plain, size}) != load64(bytes.data + header.size - HASH_SIZE))
        return damaged(reader, "is damaged: what it decompresses to does not have the hash that its header gives");
    if (!read_plain(reader, (struct slice){plain, size}, out))
        return false;
    out->stored_size = header.size + packed.size;
    out->format.version = header.version;
    out->format.method = (enum compression)header.method;
    return true;
}

bool bundle_read(const struct bundle_reader *reader, struct slice bytes, struct bundle *out)
{
    *out = (struct bundle){0};
    return (slice_starts_with(bytes, COMPRESSED_BUNDLE_MAGIC) ? read_compressed : read_plain)(reader, bytes, out);
}
