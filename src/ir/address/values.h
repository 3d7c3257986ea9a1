// What the analysis of addresses knows of a 32-bit scalar register: the set of values that it may hold.
//
// Only the low half of an address is followed. The high half matters only for the literal that is added to it.
#ifndef WAVESMITH_IR_ADDRESS_VALUES_H
#define WAVESMITH_IR_ADDRESS_VALUES_H

#include "ir/address/addresses.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_NUMBER,
    VALUE_ENTRY, // What was loaded from the place, or with VALUE_IS_INDEXED from the table that starts there.
    VALUE_CARRY, // In SCC: out of the sum that the instruction at `origin` added to an address.
    // The kinds from here on come from the program counter.
    VALUE_ADDRESS,
    VALUE_RETURN, // The address after some call.
};

enum value_flag {
    VALUE_IS_INDEXED = 1,   // An unknown number has been added to the place.
    VALUE_IS_NEGATED = 2,   // The number is -(literal + bias).
    VALUE_IS_RELOCATED = 4, // The number is not known until the object is linked.
    VALUE_THROUGH_GOT = 8,  // The address is that of the GOT entry of `symbol`.
    VALUE_IS_SPENT = 16,    // The address has been jumped to, so a stray read of its register means nothing.
};

// It has no padding, and is compared as bytes.
struct scalar_value {
    const struct object_section *section;
    const struct object_symbol *symbol;
    int64_t number;  // Or the offset in `section`.
    uint64_t origin; // The offset of the literal that a number comes from, or 0.
    int32_t bias;
    uint8_t kind, flags;
    uint8_t size; // Of the literal or the entry; for the program counter itself, of the instruction that read it.
    uint8_t sums; // How many have gone into it. A limit keeps a loop from making values without end.
};

// A set is a run in its pool, and never changes.
struct value_set {
    uint32_t first, count;
};

#define UNKNOWN_SET ((struct value_set){0, 1})
#define RETURN_SET ((struct value_set){1, 1})
#define EMPTY_SET ((struct value_set){0, 0}) // On a path that cannot run.

// Start one with value_pool_init().
struct value_pool {
    struct memory *memory;
    VECTOR(struct scalar_value) values;
    size_t open;   // Where the set that is being made starts.
    uint64_t work; // How many values have been handled, and instructions traced.
    uint64_t most_work, most_values;
};

// The limits on work and on values are in proportion to the words of code. Past them, results mean nothing.
void value_pool_init(struct value_pool *pool, struct memory *memory, uint64_t words);

static inline bool is_exhausted(const struct value_pool *pool)
{
    return pool->work > pool->most_work;
}

// By value, since adding to the pool moves it.
static inline struct scalar_value value_in(const struct value_pool *pool, struct value_set set, uint32_t index)
{
    return pool->values.items[set.first + index];
}

static inline bool same_set(struct value_set a, struct value_set b)
{
    return !memcmp(&a, &b, sizeof a);
}

static inline bool is_unknown(struct value_set set)
{
    return same_set(set, UNKNOWN_SET);
}

static inline struct place place_of(const struct scalar_value *value)
{
    return (struct place){value->section, (uint64_t)value->number};
}

// Values are added one by one, and close_set() makes a set of them. It drops numbers that are too many to be of use.
void add_value(struct value_pool *pool, struct scalar_value value);
struct value_set close_set(struct value_pool *pool);
struct value_set set_of(struct value_pool *pool, struct scalar_value value);

// Gives `a` itself if `b` adds nothing to it.
struct value_set unite_sets(struct value_pool *pool, struct value_set a, struct value_set b);

#endif
