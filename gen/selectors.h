// Selectors: cells of a table that choose instructions. Each is expanded here to the forms that it takes, so that a
// name which matches nothing is a mistake, and no name is matched at run time.
#ifndef WAVESMITH_GEN_SELECTORS_H
#define WAVESMITH_GEN_SELECTORS_H

#include "forms.h"

// Start one with `forms` alone.
struct selectors {
    const struct forms *forms;
    VECTOR(struct form_run) runs; // Of all selectors so far.
};

// Appends the initialiser of a struct selector. It takes only forms of the generations in which `condition` can hold.
void emit_selector(struct selectors *selectors, const struct line *row, const char *text, unsigned condition,
                   struct buffer *out);

// Appends the definition of selected_runs.
void emit_selected_runs(const struct selectors *selectors, struct buffer *out);

// The mnemonic's number; 0 after reporting that no instruction has the name.
size_t expect_mnemonic(const struct forms *forms, const struct line *row, struct slice name);

#endif
