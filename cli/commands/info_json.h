// The JSON of `wavesmith info`. It is written in pieces, so that a large library never has to be in memory as a whole.
#ifndef WAVESMITH_CLI_COMMANDS_INFO_JSON_H
#define WAVESMITH_CLI_COMMANDS_INFO_JSON_H

#include "commands/binaries.h"

// As an item of a json_list.
void write_object_json(const struct job *job, const struct binary *binary, const ws_code_object *code_object);

#endif
