// The table known_codes: the kind and the text of the operand codes that mean the same on every processor.
#ifndef WAVESMITH_GEN_KNOWN_CODES_H
#define WAVESMITH_GEN_KNOWN_CODES_H

#include "isa/plan_types.h"
#include "reader.h"

// Entries for operands without a code. The first entry of all is a blank.
enum { OFF_ENTRY = 1, OTHER_ENTRY, FIRST_CODE_ENTRY };

// The entry for code 0 in an operand of `count` registers, or 0 if the table leaves that size out.
unsigned first_known_code(unsigned count);

void emit_known_codes(const struct reader *reader, struct buffer *out);

#endif
