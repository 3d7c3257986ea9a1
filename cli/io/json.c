#include "io/json.h"

#include "base/escape.h"

json_t *json_of_text(struct memory *memory, struct slice text)
{
    json_t *string = text.data ? json_stringn(text.data, text.size) : json_null();
    return string ? string : json_string(printable(memory, text));
}

static json_t *unless_failed(json_t *container, int result)
{
    if (result == 0)
        return container;
    json_decref(container);
    return NULL;
}

json_t *json_with_item(json_t *list, json_t *item)
{
    return unless_failed(list, json_array_append_new(list, item));
}

json_t *json_with_member(json_t *object, struct slice key, json_t *value)
{
    return unless_failed(object, json_object_setn_new_nocheck(object, key.data, key.size, value));
}

static int append_piece(const char *data, size_t size, void *out)
{
    buffer_append(out, data, size);
    return 0;
}

void append_json(struct buffer *out, json_t *value, size_t flags)
{
    const bool is_written = value && json_dump_callback(value, append_piece, out, flags | JSON_ENSURE_ASCII) == 0;
    json_decref(value);
    if (!is_written)
        memory_fail(out->memory);
}
