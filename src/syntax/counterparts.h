#ifndef WAVESMITH_SYNTAX_COUNTERPARTS_H
#define WAVESMITH_SYNTAX_COUNTERPARTS_H

#include "codec/refusal.h"

// For a mnemonic that the target lacks: adds a clause that names what it has instead, if isa/ knows of any.
void describe_counterpart(const struct target *target, size_t mnemonic, struct message *out);

#endif
