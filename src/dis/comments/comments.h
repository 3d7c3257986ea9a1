// The comments that help to read disassembly. Each kind is a small client of a program of src/ir, and none can change
// the bytes: what a kernel's registers hold at its entry and which arguments it loads (arguments.c), the loads that a
// wait is for (waits.c), the value of a float literal (floats.c), the heads of loops, and the banks of VGPRs.
#ifndef WAVESMITH_DIS_COMMENTS_COMMENTS_H
#define WAVESMITH_DIS_COMMENTS_COMMENTS_H

#include "ir/ir.h"

struct comment {
    uint64_t offset;    // Of the instruction.
    const char *above;  // Whole lines; or NULL.
    const char *beside; // What follows "; " on its own line; or NULL.
    ir_modes modes;     // INITIAL_MODES unless a VGPR may be in another bank than the first.
};

// By offset.
struct comments {
    const struct comment *next, *end;
};

// The kernels must have their metadata attached. Nothing stays in the program's memory.
struct comments find_comments(struct memory *memory, const struct ir_program *program);

#endif
