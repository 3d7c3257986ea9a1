// The checks that need all forms at once.
#ifndef WAVESMITH_GEN_CHECK_H
#define WAVESMITH_GEN_CHECK_H

#include "forms.h"

// Reports encodings that collide, and forms that no text or no processor can reach.
void check_forms(struct forms *forms);

// What nothing uses has been neither checked nor tested, and its name may be mistyped.
void check_unused(const struct description *description);

#endif
