// The metadata tree. A ws_metadata is a struct metadata.
#include "object/metadata/metadata.h"

#include <wavesmith.h>

static const struct metadata *node_of(const ws_metadata *node)
{
    static const struct metadata nil = {.kind = METADATA_NIL};
    return node ? (const struct metadata *)node : &nil;
}

ws_metadata_value ws_metadata_read(const ws_metadata *node)
{
    const struct metadata *inner = node_of(node);
    switch ((enum metadata_kind)inner->kind) {
    case METADATA_NEGATIVE:
        return (ws_metadata_value){.kind = WS_METADATA_NEGATIVE, .integer = inner->number};
    case METADATA_UNSIGNED:
        return (ws_metadata_value){.kind = WS_METADATA_UNSIGNED, .integer = inner->number};
    case METADATA_BOOLEAN:
        return (ws_metadata_value){.kind = WS_METADATA_BOOLEAN, .integer = inner->number};
    case METADATA_FLOAT:
        return (ws_metadata_value){.kind = WS_METADATA_REAL, .real = inner->real};
    case METADATA_STRING:
        return (ws_metadata_value){.kind = WS_METADATA_STRING, .text = inner->text.data, .size = inner->text.size};
    case METADATA_LIST:
        return (ws_metadata_value){.kind = WS_METADATA_LIST, .size = inner->count};
    case METADATA_MAP:
        return (ws_metadata_value){.kind = WS_METADATA_MAP, .size = inner->count};
    case METADATA_NIL:
        break;
    }
    return (ws_metadata_value){.kind = WS_METADATA_NIL};
}

const ws_metadata *ws_metadata_get(const ws_metadata *map, const char *key)
{
    return (const ws_metadata *)metadata_get(node_of(map), key);
}

const ws_metadata *ws_metadata_item(const ws_metadata *list_or_map, size_t index)
{
    const struct metadata *inner = node_of(list_or_map);
    if (inner->kind == METADATA_LIST && index < inner->count)
        return (const ws_metadata *)&inner->items[index];
    if (inner->kind == METADATA_MAP && index < inner->count)
        return (const ws_metadata *)&inner->entries[index].value;
    return NULL;
}

const ws_metadata *ws_metadata_key(const ws_metadata *map, size_t index)
{
    const struct metadata *inner = node_of(map);
    return inner->kind == METADATA_MAP && index < inner->count ? (const ws_metadata *)&inner->entries[index].key : NULL;
}
