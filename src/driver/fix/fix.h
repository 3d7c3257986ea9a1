// `check --fix`: puts the waits that findings ask for into the text of their source, and changes nothing else.
//
// Inserting code moves what follows, and a source can depend on distances in more ways than can be listed. So each new
// text is assembled and compared with the old one (proof.c). Where the proof shows a distance that would be spoilt, the
// code that it spans is barred, and the fixes are placed again (placement.c). Any other failure is narrowed down by
// halving the list of fixes. The text that passes is checked again, since a fix can bring another fault to light.
#ifndef WAVESMITH_DRIVER_FIX_FIX_H
#define WAVESMITH_DRIVER_FIX_FIX_H

#include "driver/inspection.h"

// Appends the fixed source. The inspection's findings become those that remain in it, at their places in `file`, and
// each that has a fix gets an `obstacle`. `file` is the one that was inspected, and must be padded.
void fix_source(struct inspection *inspection, const struct source_file *file, const struct assemble_options *options,
                struct buffer *out);

#endif
