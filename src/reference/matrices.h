// The part of a matrix instruction's page that says where its elements are.
#ifndef WAVESMITH_REFERENCE_MATRICES_H
#define WAVESMITH_REFERENCE_MATRICES_H

#include "base/buffer.h"
#include "isa/forms.h"

// Writes nothing for a form that multiplies no matrices.
void write_matrices(const struct target *target, const struct form *form, struct buffer *out);

#endif
