// What `info` shows of one kernel, in a table or in JSON.
#ifndef WAVESMITH_CLI_COMMANDS_KERNEL_FACTS_H
#define WAVESMITH_CLI_COMMANDS_KERNEL_FACTS_H

#include "base/memory.h"

#include <wavesmith.h>

enum { CLASS_COUNT = WS_CLASS_CONTROL + 1 };

// Set the first two members to start.
struct kernel_facts {
    struct memory *memory;
    const ws_code_object *code_object;
    size_t next_index;

    const ws_kernel *kernel;
    uint64_t instruction_count, mix[CLASS_COUNT], unknown_words;
    ws_argument *arguments;
    size_t argument_count;
};

// Moves to the next kernel that the options chose, or returns false.
bool next_kernel(struct kernel_facts *facts);

#endif
