// Spares `as` the control-flow graph where the code is plainly sound.
#ifndef WAVESMITH_CHECK_PRECHECK_H
#define WAVESMITH_CHECK_PRECHECK_H

#include "object/code_object.h"
#include "object/code_summary.h"

// NULL if no check of paths or registers can find anything. Else, for each function, whether those checks need it.
// Sorts the summary.
const bool *precheck_functions(const struct code_object *code, struct code_summary *summary);

// Whether the source has an instruction at the place, and not data. The summary must be sorted.
bool is_written_as_instruction(const struct code_summary *summary, struct place place);

#endif
