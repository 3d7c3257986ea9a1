// The checks, one for each file. check.h runs them.
#ifndef WAVESMITH_ANALYSIS_CHECKS_H
#define WAVESMITH_ANALYSIS_CHECKS_H

#include "analysis/finding.h"
#include "analysis/program.h"
#include "object/descriptor.h"

// These two set `is_needed`, unless it is NULL, for each wait or s_nop that does something.
void check_waits(const struct program *program, struct findings *findings, bool *is_needed);
void check_hazards(const struct program *program, struct findings *findings, bool *is_needed);

// Paths that leave the code, or enter it at a wrong place.
void check_paths(const struct program *program, struct findings *findings);

// What each kernel's code uses, against what its descriptor asks for.
void check_resources(const struct program *program, struct findings *findings);

// Descriptors and metadata, without a look at the code.
void check_declarations(const struct code_object *code, struct findings *findings);

// A field of the descriptor, named as its directive is; 0 if the target lacks it.
uint64_t kernel_field(const struct target *target, const struct kernel *kernel, const char *name);

static inline struct site site_of(const struct step *step)
{
    return (struct site){.place = step->place};
}

#endif
