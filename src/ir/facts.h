// What is known of the scalar registers on some paths: for a few quantities, a range in which each lies.
#ifndef WAVESMITH_IR_FACTS_H
#define WAVESMITH_IR_FACTS_H

#include "ir/registers.h"

// The value of one register, or a quantity of table scalar_test. It has no padding.
struct quantity {
    struct span sources[2]; // One without registers is `constant`.
    uint32_t constant;
    uint32_t operation; // OPERATION_NONE for the value of the first source.
};

// The numbers from `first` to `first + length`, wrapping round, so that one shape serves every comparison.
struct range {
    uint32_t first, length;
};

struct fact {
    struct quantity quantity;
    struct range range;
};

enum { MOST_FACTS = 8 };

// All of them hold. Zero-initialise for none.
struct facts {
    uint32_t count;
    struct fact items[MOST_FACTS];
};

static inline struct quantity value_in(unsigned reg)
{
    return (struct quantity){.sources = {{(uint16_t)reg, 1}}};
}

static inline bool depends_on(const struct quantity *quantity, struct span registers)
{
    return spans_overlap(quantity->sources[0], registers) || spans_overlap(quantity->sources[1], registers);
}

// The range is not that of all numbers.
static inline struct fact opposite(struct fact fact)
{
    return (struct fact){fact.quantity, {fact.range.first + fact.range.length + 1, ~fact.range.length - 1}};
}

bool facts_imply(const struct facts *facts, const struct fact *fact);
size_t count_implied(const struct facts *facts, const struct facts *others);

// True if the facts leave the quantity only one value.
bool find_constant(const struct facts *facts, const struct quantity *quantity, uint32_t *value);

// Returns false if it contradicts the others. When they are too many, the oldest is forgotten.
bool add_fact(struct facts *facts, struct fact fact);

void forget_registers(struct facts *facts, struct span registers);

// Keeps those that the others imply too.
void weaken_facts(struct facts *facts, const struct facts *others);

#endif
