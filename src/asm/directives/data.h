// What other directives share with the data directives.
#ifndef WAVESMITH_ASM_DIRECTIVES_DATA_H
#define WAVESMITH_ASM_DIRECTIVES_DATA_H

#include "asm/assembler.h"

// [',' [expression]]. Leaves *out alone if there is no number.
bool read_optional_number(struct assembler *as, int64_t *out);

// Emits the bytes, and shows them in the listing.
void emit_listed_bytes(struct assembler *as, struct slice bytes);

// The operands of .org, or of ". =": expression [',' fill]
bool read_origin(struct assembler *as, int has_fill);

// Reports an alignment that is no power of two or is beyond the limit, and returns false.
bool check_alignment(struct assembler *as, int64_t alignment, const char *where);

// Replaces an exponent by its power of two, or reports that it is out of range.
bool expand_alignment_exponent(struct assembler *as, int64_t *value, const char *where);

#endif
