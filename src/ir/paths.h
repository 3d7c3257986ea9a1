// Tells apart the paths through a program, so that an analysis follows only those that can be taken.
#ifndef WAVESMITH_IR_PATHS_H
#define WAVESMITH_IR_PATHS_H

#include "ir/solver.h"

// Returns whether the graph leaves out any path that the blocks' own graph has.
bool find_paths(const struct ir_program *program, struct ir_paths *out);

#endif
