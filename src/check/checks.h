// The checks, one for each file. check.h runs them.
#ifndef WAVESMITH_CHECK_CHECKS_H
#define WAVESMITH_CHECK_CHECKS_H

#include "check/finding.h"
#include "ir/program.h"
#include "object/descriptor.h"

// These two set `is_needed`, unless it is NULL, for each wait or s_nop that does something.
void check_waits(const struct program *program, struct findings *findings, bool *is_needed);
void check_hazards(const struct program *program, struct findings *findings, bool *is_needed);

// For check_hazards(), once for each wave size.
void check_forwarding(const struct program *program, const struct target *target, struct findings *findings);

// Paths that leave the code, or enter it at a wrong place.
void check_paths(const struct program *program, struct findings *findings);

// What each kernel's code uses, against what its descriptor asks for.
void check_resources(const struct program *program, struct findings *findings);

// Descriptors and metadata, without a look at the code.
void check_declarations(const struct code_object *code, struct findings *findings);

// Code that was assembled for one wave size, under a descriptor for the other.
void check_assembled_wave_size(const struct code_object *code, struct findings *findings);

// One more than the highest register of each file that some code names.
struct register_use {
    unsigned vgprs, agprs, sgprs;
    bool vcc, flat_scratch;
};

// Whether check_resources() would find nothing in a kernel that uses these.
bool registers_fit(const struct target *target, const struct kernel *kernel, struct register_use use);

static inline struct site site_of(const struct step *step)
{
    return (struct site){.place = step->place};
}

#endif
