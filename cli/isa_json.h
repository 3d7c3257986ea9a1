// The JSON of `wavesmith isa`. docs/instruction-reference.md has its schema.
#ifndef WAVESMITH_CLI_ISA_JSON_H
#define WAVESMITH_CLI_ISA_JSON_H

#include "base/buffer.h"
#include "isa/target.h"

// `pattern` may be NULL for all instructions.
void write_isa_json(const struct processor *processor, const char *pattern, struct buffer *out);

#endif
