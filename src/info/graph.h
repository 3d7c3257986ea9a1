// A kernel's control flow as a Graphviz picture.
#ifndef WAVESMITH_INFO_GRAPH_H
#define WAVESMITH_INFO_GRAPH_H

#include "base/parallel.h"
#include "object/code_object.h"

// A box for each block that can be reached, with its instructions, and an oval for each function that is called.
void write_flow_graph(const struct job *job, const struct code_object *code, const struct kernel *kernel);

#endif
