// What the calls that take a source share: the caller's options and files in the assembler's terms.
#ifndef WAVESMITH_API_ASSEMBLY_H
#define WAVESMITH_API_ASSEMBLY_H

#include "api/call.h"
#include "asm/assemble.h"

// The first member of each such call's own struct. It must not move.
struct assembly {
    struct call call;
    const ws_file *inputs;
    ws_assemble_options options;
    struct assemble_options assemble;   // Set by convert_options().
    const struct source_file *baseline; // The same; NULL if there is none.
    struct buffer reason;               // Why the last included file was not found.
};

// Reads the options, gives the source a name, and starts the call.
ws_status start_assembly(struct assembly *assembly, const ws_file *inputs, const ws_assemble_options *options);

// The rest allocate.
void convert_options(struct assembly *assembly);

// The first is padded only if the caller has promised it; objects need no padding. The second copies it if need be.
struct source_file input_file(struct assembly *assembly, size_t index);
struct source_file padded_input(struct assembly *assembly, size_t index);

#endif
