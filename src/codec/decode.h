// Which forms the decoder considers.
#ifndef WAVESMITH_CODEC_DECODE_H
#define WAVESMITH_CODEC_DECODE_H

#include "isa/forms.h"
#include "isa/target.h"

static inline unsigned other_16bit_syntax(const struct target *target)
{
    return target_has(target, FEATURE_TRUE16) ? FORM_FAKE16 : FORM_TRUE16;
}

// `unwanted` is a set of enum form_flag.
static inline bool may_decode_as(const struct target *target, const struct form *form, unsigned unwanted)
{
    return !(form->flags & unwanted) && target_meets(target, form->condition);
}

#endif
