// Compares two code objects or containers by what they mean, and not by where things lie in them.
//
// Members that are the same byte for byte are set aside first, by their hashes. The others are cut into items: kernels,
// functions, variables, and the rest. Items are paired by their target and their name. Each pair is written out as
// lines that hold no addresses (lines.h), the lines are aligned (alignment.h), and what is left over is printed.
#ifndef WAVESMITH_INFO_DIFF_DIFF_H
#define WAVESMITH_INFO_DIFF_DIFF_H

#include "base/parallel.h"
#include "object/selection.h"

// Writes nothing if they do not differ. With a pattern in the selection, only those kernels count.
void compare_containers(const struct job *job, const struct container containers[2], const struct selection *selection,
                        bool is_brief);

#endif
