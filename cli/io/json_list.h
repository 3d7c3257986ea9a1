// A JSON list whose items come from parallel jobs. Each item starts with a comma, and the first one's is dropped.
#ifndef WAVESMITH_CLI_IO_JSON_LIST_H
#define WAVESMITH_CLI_IO_JSON_LIST_H

#include "base/sink.h"

struct json_list {
    struct stream stream; // For the items.
    struct stream *out;
    bool has_element;
};

// The caller writes the opening bracket to `out`. The list must not move.
void json_list_start(struct json_list *list, struct stream *out, struct memory *memory);
void json_list_end(struct json_list *list);

#endif
