// What the generated `table` declarations are made of.
#ifndef WAVESMITH_ISA_TABLE_TYPES_H
#define WAVESMITH_ISA_TABLE_TYPES_H

#include "isa/form_types.h"
#include "isa/target.h"

struct bit_range {
    uint16_t low;
    uint8_t width;
};

// One alternative of a condition.
struct condition_term {
    struct feature_set required, forbidden;
    uint16_t generations;
    uint16_t condition;
};

extern const struct condition_term condition_terms[CONDITION_TERM_COUNT];

#endif
