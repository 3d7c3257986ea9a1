// Tells the findings that an older version of a program lacks from those that it has too.
//
// A finding is known by its kind, its function, and the instructions at its site and its cause, but not by its place,
// so code may move. Each old finding excuses one new one. Where several are alike, they are paired by the code around
// them, from much of it down to none, so that the one which is left over is the one that was added.
#ifndef WAVESMITH_CHECK_BASELINE_H
#define WAVESMITH_CHECK_BASELINE_H

#include "check/finding.h"

// It lives in the memory of the findings, and does not point into the code.
const struct baseline *make_baseline(const struct code_object *code, const struct findings *findings);

// Drops those that findings->baseline has, if there is one. The findings must be sorted.
void drop_old_findings(const struct code_object *code, struct findings *findings);

#endif
