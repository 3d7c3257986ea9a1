// This folder reads text and reports on it. The main file, the included files and the expansions of macros and loops
// form a stack, and the assembler reads the top one (source_stack.h). Parsers move a cursor over it (cursor.h).
//
// A parser names a place by a pointer into the text that is being read, and nothing counts lines until a report needs
// them. The text of an expansion is reused when it ends, so a report that is made after its statement needs a
// `struct location`, which keeps the text alive. This header has the locations and the reports.
#ifndef WAVESMITH_ASM_SOURCE_SOURCE_H
#define WAVESMITH_ASM_SOURCE_SOURCE_H

#include "base/buffer.h"
#include "base/diagnostic.h"

#include <stdint.h>

struct assembler;

// One reading of a file, or one expansion of a macro or a loop.
struct source;

// Holds until the job's memory is released. `source` is NULL for no place.
struct location {
    struct source *source;
    const char *where;
};

// A named warning with one text, and how often the source has earned it.
struct repeated_warning {
    const char *name, *message;
    uint64_t count;
};

struct report_state {
    struct diagnostics *diagnostics;
    size_t error_count;
    uint64_t suggestion_work; // How many names "did you mean" has compared.
    bool muted;               // The last report was dropped or replaced, so its notes are dropped.
    VECTOR(struct repeated_warning) warnings;
};

// Says how many warnings were left out for being repeats.
void asm_note_repeats(struct assembler *as);

// Makes a lasting location of `where`, which points into the text that is being read.
struct location asm_locate(struct assembler *as, const char *where);

// Fills in the file, line, column and source line. Inside an expansion, these are of the macro's or loop's body.
void location_describe(struct location location, struct diagnostic *out);

// The line of the macro's or loop's body that the location's line was expanded from.
struct slice location_body_line(struct location location);

// Sends a note for each expansion and inclusion that led to the location. Returns about how many bytes they hold.
size_t location_trace(struct location location, struct diagnostics *diagnostics);

// The statement that included or expanded the location's text; no place for the main file.
struct location location_parent(struct location location);

// The macro whose expansion holds the location, or ".rept", ".irp" or ".irpc". Empty in a file.
struct slice location_expansion(struct location location);

// Each report is followed by a note for each expansion and inclusion that led to the place. `name` is the stable name
// of a warning that can be turned off, or NULL. The two error functions return false.
#define ASM_FORMAT(index) __attribute__((cold, format(printf, index, (index) + 1)))
ASM_FORMAT(3) bool asm_error(struct assembler *as, const char *where, const char *format, ...);
ASM_FORMAT(3) bool asm_error_at(struct assembler *as, struct location location, const char *format, ...);
ASM_FORMAT(4) void asm_warning(struct assembler *as, const char *name, const char *where, const char *format, ...);
ASM_FORMAT(4)
void asm_warning_at(struct assembler *as, const char *name, struct location location, const char *format, ...);

// Adds to the error or warning before it, and is dropped if that was.
ASM_FORMAT(3) void asm_note_at(struct assembler *as, struct location location, const char *format, ...);

#endif
