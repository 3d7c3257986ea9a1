// Finds the hazard of table partial_forwarding, which takes four instructions and so fits no row of the other tables.
#ifndef WAVESMITH_CHECK_HAZARDS_FORWARDING_H
#define WAVESMITH_CHECK_HAZARDS_FORWARDING_H

#include "check/finding.h"
#include "check/hazards/groups.h"

// For the functions that have the target's wave size.
void check_forwarding(const struct ir_program *program, const struct grouping *grouping, const struct target *target,
                      struct findings *findings);

#endif
