// What the first word of a statement means, if it is no instruction.
#ifndef WAVESMITH_ASM_KEYWORD_H
#define WAVESMITH_ASM_KEYWORD_H

#include "asm/directives/directive.h"

struct keyword {
    const struct directive *directive; // Or NULL.
    struct macro *macro;               // Or NULL. It hides the directive.
};

// Nothing is set up at the start: a directive enters the map when it is first met.
struct keyword *add_keyword(struct assembler *as, struct slice name);

// Enters the directive of that name into the map. NULL if there is none.
struct keyword *find_new_keyword(struct assembler *as, struct slice name);

// Finds a name that lies in the source. NULL if it is no directive and was never a macro.
static inline struct keyword *find_keyword(struct assembler *as, struct slice name)
{
    struct keyword *keyword = find_recent_name(&as->keywords.recent, &as->keywords.by_name, name);
    return keyword || name.data[0] != '.' ? keyword : find_new_keyword(as, name);
}

// The directive or macro that a mistyped name probably means; empty if none is near.
struct slice suggest_keyword(struct assembler *as, struct slice name);

#endif
