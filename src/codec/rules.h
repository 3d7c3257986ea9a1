// The legality rules that look at more than one operand. The description says which forms have which.
#ifndef WAVESMITH_CODEC_RULES_H
#define WAVESMITH_CODEC_RULES_H

#include "codec/encode.h"

// It goes before the sizes of operands, which follow from the same modifiers.
bool check_buffer_address(struct encoder *encoder);

bool check_other_rules(struct encoder *encoder);

static inline bool check_rules(struct encoder *encoder)
{
    // Most instructions have no rule but the constant bus, and read too few scalar values to break it.
    const struct form *form = encoder->instruction->form;
    const uint64_t unwritten_reads = UINT64_C(1) << TRAIT_READS_VCC | UINT64_C(1) << TRAIT_READS_M0;
    const unsigned reads = encoder->scalar_reads + ((all_behaviours[form->behaviour].traits & unwritten_reads) != 0);
    const unsigned rules = form_layout(form)->rules & ~(reads < 2 ? 1U << RULE_CONSTANT_BUS : 0U);
    return (!rules && !encoder->instruction->second) || check_other_rules(encoder);
}

#endif
