// What the generated `table` declarations are made of.
#ifndef WAVESMITH_ISA_TABLE_TYPES_H
#define WAVESMITH_ISA_TABLE_TYPES_H

#include "isa/form_types.h"
#include "isa/target.h"

struct bit_range {
    uint16_t low;
    uint8_t width;
};

static inline uint64_t bits_of(uint64_t value, struct bit_range bits)
{
    return value >> bits.low & ((UINT64_C(1) << bits.width) - 1);
}

// For a cell of a `bitset` column.
#define SET_HAS(set, member) ((set).words[(member) / 64] >> (member) % 64 & 1)

// Visits the number of each bit that is set in an integer, lowest first.
#define FOR_BITS(bits, each)                                                                                           \
    for (uint64_t each##_left = (bits), each; each##_left && ((each) = (uint64_t)__builtin_ctzll(each##_left), true);  \
         each##_left &= each##_left - 1)

// One alternative of a condition.
struct condition_term {
    struct feature_set required, forbidden;
    uint16_t generations;
    uint16_t condition;
};

extern const struct condition_term condition_terms[CONDITION_TERM_COUNT];

#endif
