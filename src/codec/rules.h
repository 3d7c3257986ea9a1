// The legality rules that look at more than one operand. The description says which forms have which.
#ifndef WAVESMITH_CODEC_RULES_H
#define WAVESMITH_CODEC_RULES_H

#include "codec/encode.h"

// It goes before the sizes of operands, which follow from the same modifiers.
bool check_buffer_address(struct encoder *encoder);

unsigned bus_limit(const struct encoder *encoder);

enum { DUAL_BUS_LIMIT = 2 };

// Where the second half of a dual-issue instruction gets in the way of the first.
struct dual_conflict {
    bool is_found;
    uint8_t operand;
    uint8_t banks; // How many its port has; 0 if the two results overlap.
};

struct dual_conflict find_dual_conflict(const struct target *target, const struct instruction *instruction);

bool check_other_rules(struct encoder *encoder);

// True for most instructions, without a look at their operands: they have no rule but the constant bus, and read too
// few scalar values to break it.
static inline bool rules_surely_hold(const struct encoder *encoder)
{
    const struct form *form = encoder->instruction->form;
    const unsigned bus_rules = 1U << RULE_CONSTANT_BUS | 1U << RULE_NARROW_BUS | 1U << RULE_FREE_M0;
    const unsigned checked_earlier = 1U << RULE_ONLY_HALVES | 1U << RULE_IGNORES_OMOD | 1U << RULE_IGNORES_CLAMP;
    const unsigned rules = form_layout(form)->rules & ~checked_earlier;
    if (!rules)
        return true;
    if (rules & ~(bus_rules | (form->suffix < SUFFIX_DPP ? 1U << RULE_WIDE_DPP : 0U)))
        return false;
    const uint64_t unwritten_reads = UINT64_C(1) << TRAIT_READS_VCC | UINT64_C(1) << TRAIT_READS_M0;
    const unsigned reads = encoder->scalar_reads + ((all_behaviours[form->behaviour].traits & unwritten_reads) != 0);
    return reads < 2 || reads <= bus_limit(encoder);
}

static inline bool check_rules(struct encoder *encoder)
{
    return (!encoder->instruction->second && rules_surely_hold(encoder)) || check_other_rules(encoder);
}

#endif
