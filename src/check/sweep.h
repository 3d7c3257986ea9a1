// Clears a kernel of the findings that read the code, from its bytes but without a graph.
#ifndef WAVESMITH_CHECK_SWEEP_H
#define WAVESMITH_CHECK_SWEEP_H

#include "object/code_object.h"

// False for any other function, and wherever it takes the graph to tell.
bool sweep_clears(const struct code_object *code, const struct function *function);

#endif
