// Numbers as operands: which inline constant or literal a number becomes, given the operand's type.
#ifndef WAVESMITH_CODEC_CONSTANTS_H
#define WAVESMITH_CODEC_CONSTANTS_H

#include "isa/forms.h"

enum forced_literal { FORCED_NONE, FORCED_LITERAL, FORCED_LITERAL64 };

// A number as the source gave it.
struct number {
    int64_t bits; // An integer, or the bits of a double.
    bool is_float;
    bool is_bits;           // Not from text: already in the operand's own format, or in the literal's.
    uint8_t forced;         // An enum forced_literal, from lit() or lit64().
    bool is_computed_float; // An expression has changed the bits of a float.
};

// Why something can be encoded, but may not mean what it says.
enum doubt {
    DOUBT_NONE,
    DOUBT_LOST_SIGN,        // A negative literal of a 64-bit integer operand.
    DOUBT_INEXACT_DOUBLE,   // Only the high half of a double is kept.
    DOUBT_FLOAT_AS_INTEGER, // A 16-bit operand reads the low half of a 32-bit float.
    DOUBT_COMPUTED_FLOAT,   // Integer arithmetic was done on the bits of a double.
    DOUBT_SCALAR_HALF,      // A packed 32-bit instruction selects the high half of a scalar source.
    DOUBT_UNHEEDED_BITS,    // The field holds the number, but the hardware looks only at its low bits.
};

struct constant {
    uint64_t literal;
    uint8_t code;
    uint8_t literal_size; // 0 for an inline constant.
    uint8_t doubt;
    bool is_cut; // Does not fit, and this is what LLVM makes of it.
    bool beyond_llvm;
};

// False if the type cannot hold the number. `folded` is MARK_NEG and MARK_ABS, to be worked into the number.
bool make_constant(const struct target *target, const struct slot *slot, struct number number, unsigned folded,
                   struct constant *out);

// The inline constant that has these bits in the kind's own format, or 0.
unsigned inline_code(const struct target *target, enum constant_kind kind, uint64_t bits);

// The bits that an inline constant stands for in an operand of this kind.
int64_t inline_value(enum constant_kind kind, unsigned code);

static inline enum constant_kind slot_constants(const struct slot *slot)
{
    return value_type_table[slot->type].constants;
}

static inline bool is_16bit_kind(enum constant_kind kind)
{
    return kind == CONSTANT_KIND_INT16 || kind == CONSTANT_KIND_HALF || kind == CONSTANT_KIND_BRAIN;
}

static inline bool is_64bit_kind(enum constant_kind kind)
{
    return kind == CONSTANT_KIND_INT64 || kind == CONSTANT_KIND_DOUBLE;
}

static inline bool is_inline_integer(int64_t value)
{
    return value >= ZERO_CODE + LARGEST_INLINE - LAST_INTEGER_CODE && value <= LARGEST_INLINE;
}

static inline unsigned inline_integer_code(int64_t value)
{
    return (unsigned)(value >= 0 ? ZERO_CODE + value : ZERO_CODE + LARGEST_INLINE - value);
}

#endif
