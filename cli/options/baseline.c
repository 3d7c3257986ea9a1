#include "options/baseline.h"

#include "io/input.h"

// The bytes are copied, since the file may be one that the command replaces.
bool read_baseline(const struct invocation *invocation, size_t option, ws_assemble_options *options)
{
    struct input input;
    if (!option_given(invocation->arguments, option))
        return true;
    if (!input_read(&input, option_value(invocation->arguments, option), invocation->diagnostics))
        return false;
    ws_file *file = MEMORY_NEW(invocation->memory, ws_file);
    *file = (ws_file){input.name, slice_copy(invocation->memory, input.bytes), input.bytes.size};
    options->baseline = file;
    const bool was_steady = input_was_steady(&input, invocation->diagnostics);
    input_close(&input);
    return was_steady;
}
