// Tests an instruction against the `selector` cell of a table in isa/.
#ifndef WAVESMITH_CODEC_SELECT_H
#define WAVESMITH_CODEC_SELECT_H

#include "codec/instruction.h"
#include "isa/form_types.h"

// The two halves of selects(). The first depends on the form alone, so a caller may keep its answer.
bool selects_form(const struct selector *selector, const struct form *form);
bool passes_tests(const struct selector *selector, const struct instruction *instruction);

static inline bool selects(const struct selector *selector, const struct instruction *instruction)
{
    return selects_form(selector, instruction->form) && passes_tests(selector, instruction);
}

#endif
