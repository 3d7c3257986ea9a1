// The checker's run on the older version of a program that --baseline names.
#ifndef WAVESMITH_DRIVER_BASELINE_H
#define WAVESMITH_DRIVER_BASELINE_H

#include "driver/inspection.h"

// For bare instructions of options->target. Returns false after reporting that there is none.
bool inspect_raw_code(struct inspection *inspection, struct slice bytes, const struct assemble_options *options,
                      struct diagnostics *diagnostics);

// Takes from a finished inspection the findings that `old` has too. That is a source, a code object or a container, or
// bare code if `is_raw` and it is no text. Returns false after reporting bad input; its warnings are not shown.
bool apply_baseline(struct inspection *inspection, const struct source_file *old, bool is_raw,
                    const struct assemble_options *options, struct diagnostics *diagnostics);

#endif
