// Random instructions of a given form, made by walking its slots. Most are legal; the rest break one rule or another.
#ifndef WAVESMITH_TESTS_SAMPLER_H
#define WAVESMITH_TESTS_SAMPLER_H

#include "codec/fields.h"

struct sampler {
    struct target target;
    uint64_t state;
    size_t form_count;
    const struct form *forms[FORM_COUNT]; // Those of the target's generation.
};

enum { SAMPLED_TARGET_COUNT = 18 };

// Processors and attributes: each generation, and each mode that changes operands.
extern const char *const sampled_targets[SAMPLED_TARGET_COUNT][2];

// `attributes` is as in -mattr. False if the target is unknown.
bool sampler_init(struct sampler *sampler, const char *processor, const char *attributes, uint64_t seed);

uint64_t random_bits(struct sampler *sampler);

static inline uint32_t random_below(struct sampler *sampler, size_t limit)
{
    return (uint32_t)(random_bits(sampler) % limit);
}

// Whether the target has the form, in its 16-bit syntax, as a whole instruction or the first half of one.
bool can_sample(const struct sampler *sampler, const struct form *form);

// False if the bits that it chose are no instruction.
bool sample_instruction(struct sampler *sampler, const struct form *form, struct instruction *out);

#endif
