#include "io/json_list.h"

static bool write_elements(void *context, const char *data, size_t size)
{
    struct json_list *list = context;
    const size_t skipped = !list->has_element;
    list->has_element = true;
    return stream_write(list->out, (struct slice){data + skipped, size - skipped});
}

void json_list_start(struct json_list *list, struct stream *out, struct memory *memory)
{
    *list = (struct json_list){{.text.memory = memory, .sink = {write_elements, list}}, out, false};
}

void json_list_end(struct json_list *list)
{
    stream_flush(&list->stream);
    buffer_append_text(&list->out->text, "\n]");
}
