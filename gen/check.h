// The checks that need all forms at once.
#ifndef WAVESMITH_GEN_CHECK_H
#define WAVESMITH_GEN_CHECK_H

#include "forms.h"

// Reports encodings that collide, forms that no text or no processor can reach, and declarations that nothing uses.
void check_forms(struct forms *forms);

#endif
