// The metadata tree to MessagePack and back, through msgpack-c.
#include "object/metadata/metadata.h"

#include <float.h>
#include <math.h>
#include <msgpack.h>

static int append(void *out, const char *data, size_t size)
{
    buffer_append(out, data, size);
    return 0;
}

// The packer is made anew for each node: the compiler then sees where its bytes go, and needs no calls to put them
// there.
__attribute__((flatten)) void metadata_to_msgpack(const struct metadata *node, struct buffer *out)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append);
    switch (node->kind) {
    case METADATA_NEGATIVE:
        msgpack_pack_int64(&packer, (int64_t)node->number);
        break;
    case METADATA_UNSIGNED:
        msgpack_pack_uint64(&packer, node->number);
        break;
    case METADATA_BOOLEAN:
        if (node->number)
            msgpack_pack_true(&packer);
        else
            msgpack_pack_false(&packer);
        break;
    case METADATA_FLOAT:
        // LLVM chooses the width by the magnitude alone.
        if (fabs(node->real) >= FLT_MIN && fabs(node->real) <= FLT_MAX)
            msgpack_pack_float(&packer, (float)node->real);
        else
            msgpack_pack_double(&packer, node->real);
        break;
    case METADATA_STRING:
        msgpack_pack_str_with_body(&packer, node->text.data, node->text.size);
        break;
    case METADATA_LIST:
        msgpack_pack_array(&packer, node->count);
        for (size_t i = 0; i < node->count; i++)
            metadata_to_msgpack(&node->items[i], out);
        break;
    case METADATA_MAP:
        msgpack_pack_map(&packer, node->count);
        for (size_t i = 0; i < node->count; i++) {
            metadata_to_msgpack(&node->entries[i].key, out);
            metadata_to_msgpack(&node->entries[i].value, out);
        }
        break;
    default:
        msgpack_pack_nil(&packer);
    }
}

// `out` is zeroed.
static void convert(struct memory *memory, const msgpack_object *object, struct metadata *out)
{
    switch (object->type) {
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        out->kind = object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ? METADATA_NEGATIVE : METADATA_UNSIGNED;
        out->number = object->via.u64;
        break;
    case MSGPACK_OBJECT_BOOLEAN:
        out->kind = METADATA_BOOLEAN;
        out->number = object->via.boolean;
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        out->kind = METADATA_FLOAT;
        out->real = object->via.f64;
        break;
    case MSGPACK_OBJECT_STR:
        out->kind = METADATA_STRING;
        out->text = (struct slice){object->via.str.ptr, object->via.str.size};
        break;
    case MSGPACK_OBJECT_BIN:
        out->kind = METADATA_STRING;
        out->text = (struct slice){object->via.bin.ptr, object->via.bin.size};
        break;
    case MSGPACK_OBJECT_ARRAY:
        out->kind = METADATA_LIST;
        out->count = object->via.array.size;
        out->items = MEMORY_ARRAY(memory, struct metadata, out->count);
        for (size_t i = 0; i < out->count; i++)
            convert(memory, &object->via.array.ptr[i], &out->items[i]);
        break;
    case MSGPACK_OBJECT_MAP:
        out->kind = METADATA_MAP;
        out->count = object->via.map.size;
        out->entries = MEMORY_ARRAY(memory, struct metadata_entry, out->count);
        for (size_t i = 0; i < out->count; i++) {
            convert(memory, &object->via.map.ptr[i].key, &out->entries[i].key);
            convert(memory, &object->via.map.ptr[i].val, &out->entries[i].value);
        }
        break;
    default:
        out->kind = METADATA_NIL;
    }
}

struct conversion {
    struct memory *memory;
    msgpack_unpacked unpacked;
    struct metadata *out;
};

static void convert_root(void *context)
{
    const struct conversion *conversion = context;
    *conversion->out = (struct metadata){0};
    convert(conversion->memory, &conversion->unpacked.data, conversion->out);
}

static msgpack_unpack_return unpack(struct slice bytes, msgpack_unpacked *out, size_t *used)
{
    *used = 0;
    msgpack_unpacked_init(out);
    return msgpack_unpack_next(out, bytes.data, bytes.size, used);
}

bool metadata_take_msgpack(struct memory *memory, struct slice *bytes, struct metadata *out)
{
    size_t used;
    struct conversion conversion = {.memory = memory, .out = out};
    msgpack_unpack_return result = unpack(*bytes, &conversion.unpacked, &used);
    // msgpack-c says this of an absurd count too. If there is room for the most that sound bytes can need, it was one.
    if (result == MSGPACK_UNPACK_NOMEM_ERROR) {
        msgpack_unpacked_destroy(&conversion.unpacked);
        memory_free(memory, memory_resize(memory, NULL, bytes->size, sizeof(msgpack_object)));
        result = unpack(*bytes, &conversion.unpacked, &used);
    }
    const bool sound = result == MSGPACK_UNPACK_SUCCESS;
    const bool had_memory = !sound || memory_guard(memory, convert_root, &conversion);
    msgpack_unpacked_destroy(&conversion.unpacked);
    if (!had_memory)
        memory_fail(memory);
    if (sound)
        *bytes = (struct slice){bytes->data + used, bytes->size - used};
    return sound;
}

bool metadata_from_msgpack(struct memory *memory, struct slice bytes, struct metadata *out)
{
    return metadata_take_msgpack(memory, &bytes, out);
}
