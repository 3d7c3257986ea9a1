// Sources for the C preprocessor. The system's cpp expands them; the line markers that it leaves let the assembler name
// the user's files and lines, and tell which headers were read.
#ifndef WAVESMITH_CLI_IO_PREPROCESSOR_H
#define WAVESMITH_CLI_IO_PREPROCESSOR_H

#include "io/sources.h"

struct preprocessor {
    VECTOR(const char *) options;
};

// Like input_read(), but the input is what cpp makes of the file.
bool read_preprocessed(struct input *input, const char *path, const struct preprocessor *preprocessor,
                       const struct job *job);

// Enters the headers that went into such an input among the included files.
void note_headers(struct sources *sources, const struct input *input);

// To the assembler "#define" is a comment. Reports a file named .S that has such a line, and returns false.
bool needs_no_preprocessor(const struct input *input, struct diagnostics *diagnostics);

#endif
