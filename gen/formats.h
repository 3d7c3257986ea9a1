// `format` declarations: where each field's bits are in each generation.
#ifndef WAVESMITH_GEN_FORMATS_H
#define WAVESMITH_GEN_FORMATS_H

#include "catalog.h"
#include "isa/form_types.h"

enum field_role {
    ROLE_VALUE,     // An operand or a modifier may use it.
    ROLE_COMPANION, // A bit that goes with an operand, such as src0.neg.
    ROLE_OPCODE,
    ROLE_FIXED,   // Always has its value.
    ROLE_PRESET,  // Has its value in the forms that name it.
    ROLE_DEFAULT, // Its value fills the bits that nothing else uses, and decoding ignores them.
    ROLE_FILLER,  // Its value inverts such bits, unless the mode zero_unused_sources is on.
    ROLE_UNUSED,
};

#define FIELD_ROLE_TEXTS {"", "", "opcode", "fixed", "preset", "default", "filler", "-"}

struct field {
    const struct line *line;
    const char *name;
    const char *holds; // Classes or a notation, and qualifiers.
    enum field_role role;
    struct piece pieces[8]; // Low bits first.
    size_t piece_count;
    bool is_tail; // Present only when another field counts words for it.
    uint8_t shift;
    uint64_t value;
};

struct format {
    const struct line *line, *header;
    const char *name;
    VECTOR(struct field) fields[MAX_GENERATIONS];
    VECTOR(struct field) rows; // Names and roles only.
};

struct formats {
    VECTOR(struct format) all;
    struct enumeration *field_names;
};

void read_formats(struct catalog *catalog, struct formats *formats);
const struct format *find_format(const struct formats *formats, struct slice name);

// A set of an instruction's bits.
struct bits {
    uint32_t words[NO_BIT / 32];
};

static inline bool bit_is_set(const struct bits *bits, unsigned bit)
{
    return bits->words[bit / 32] >> (bit % 32) & 1;
}

static inline void put_bit(struct bits *bits, unsigned bit, bool on)
{
    bits->words[bit / 32] = (bits->words[bit / 32] & ~(1U << (bit % 32))) | (uint32_t)on << (bit % 32);
}

// How many other rows give a field of this name the same width.
size_t count_alike(const struct formats *formats, const struct field *field);

// Finds the lowest run of bits from `from` up to `end` that are clear. False if there is none.
bool find_gap(const struct bits *bits, unsigned from, unsigned end, struct piece *gap);

void put_field(struct bits *bits, const struct field *field);

unsigned field_width(const struct field *field);

// The place in the instruction of the field's bit `index`.
unsigned field_bit(const struct field *field, unsigned index);

#endif
