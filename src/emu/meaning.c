#include "emu/meaning.h"

bool find_meaning(enum operation operation, enum host_level level, struct meaning *out)
{
#define FAMILY(name) name(operation, level, out) ||
    return
#include "emu/ops/families.def"
        false;
#undef FAMILY
}
