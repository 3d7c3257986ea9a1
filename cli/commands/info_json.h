// The JSON of `wavesmith info`. It is written in pieces, so that a large library never has to be in memory as a whole.
#ifndef WAVESMITH_CLI_COMMANDS_INFO_JSON_H
#define WAVESMITH_CLI_COMMANDS_INFO_JSON_H

#include "commands/binaries.h"

// Parallel jobs cannot know which of them writes first, so each starts with a comma, and this drops the first comma.
struct json_list {
    struct stream stream;
    struct stream *out;
    bool has_element;
};

void json_list_start(struct json_list *list, struct stream *out, struct memory *memory);
void json_list_end(struct json_list *list);

void write_object_json(const struct job *job, const struct binary *binary, const ws_code_object *code_object);

#endif
