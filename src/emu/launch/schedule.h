// Shares a launch's groups among threads, and watches for the end of the run: a fault, the limit, a deadlock, or the
// caller's wish. The caller's thread is the first runner, and starts the others once the run has proved long enough.
#ifndef WAVESMITH_EMU_LAUNCH_SCHEDULE_H
#define WAVESMITH_EMU_LAUNCH_SCHEDULE_H

#include "emu/launch/launch.h"

// Returns the address of the instruction that has faulted, if one has.
uint64_t run_groups(const struct launch *launch, struct launch_outcome *out);

#endif
