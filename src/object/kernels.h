// Finds a code object's kernels through their descriptors, and cuts its code into functions.
#ifndef WAVESMITH_OBJECT_KERNELS_H
#define WAVESMITH_OBJECT_KERNELS_H

#include "object/code_object.h"

// Fills code->kernels, code->functions and each section's functions. The sections must have been indexed.
void find_kernels_and_functions(struct code_object *code);

#endif
