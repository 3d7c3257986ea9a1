// Where an inserted instruction would change what the source means.
#ifndef WAVESMITH_DRIVER_RIGID_H
#define WAVESMITH_DRIVER_RIGID_H

#include "driver/inspection.h"

// For the place before each step, how many spans of code lie around it whose length the source states as a number.
int32_t *count_rigid_spans(const struct inspection *inspection, bool counts_clauses);

#endif
