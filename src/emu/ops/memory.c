// Loads, stores and atomic operations. What each kind of memory does with them is in emu/memory.
#include "emu/memory/access.h"

#define MEANINGS "emu/ops/memory.def"
#define FIND_MEANING memory_meaning // NOLINT(readability-function-size): it is a table.
#include "emu/ops/define.h"
