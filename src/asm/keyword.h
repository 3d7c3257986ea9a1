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

// NULL if the name is no directive and was never a macro.
struct keyword *find_new_keyword(struct assembler *as, struct slice name);

// The name lies in the source.
static inline struct keyword *find_keyword(struct assembler *as, struct slice name)
{
    struct keyword *keyword = find_recent_name(&as->recent_keywords, &as->keywords, name);
    return keyword || name.data[0] != '.' ? keyword : find_new_keyword(as, name);
}

// The directive or macro that a mistyped name probably means; empty if none is near.
struct slice suggest_keyword(struct assembler *as, struct slice name);

#endif
