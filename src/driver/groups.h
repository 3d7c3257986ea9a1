// Groups the findings that have one cause, so that each cause is shown once.
//
// Findings of one kind are a group if they come from one line of a macro or a loop, if one instruction causes them, or
// if they are many hazards by one rule.
#ifndef WAVESMITH_DRIVER_GROUPS_H
#define WAVESMITH_DRIVER_GROUPS_H

#include "driver/inspection.h"

struct group_link {
    size_t first;       // The index of the first finding of its group, which may be itself.
    size_t next;        // 0 for the last.
    size_t last, count; // Only in the first.
};

// One for each finding.
const struct group_link *group_findings(const struct inspection *inspection);

#endif
