// Checks that the names in items mean something where they stand.
#ifndef WAVESMITH_GEN_SCOPE_H
#define WAVESMITH_GEN_SCOPE_H

#include "description.h"

// An item does nothing in a form that lacks what it names, so that one word can serve many forms. Reports each word
// that does nothing in any of them.
void check_scopes(struct description *description);

#endif
