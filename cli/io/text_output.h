// A stream to a file or to standard output, whose assembly text is coloured on a terminal.
#ifndef WAVESMITH_CLI_IO_TEXT_OUTPUT_H
#define WAVESMITH_CLI_IO_TEXT_OUTPUT_H

#include "base/sink.h"
#include "io/output.h"

// It must not move.
struct text_output {
    struct stream stream;
    struct output output;
    size_t errors_before;
};

enum text_kind { TEXT_PLAIN, TEXT_ASSEMBLY };

// `path` may be NULL for standard output. Reports a failure and returns false.
bool text_output_open(struct text_output *text, struct memory *memory, struct diagnostics *diagnostics,
                      const char *path, enum text_kind kind);

// A file is kept only if no error has been reported since it was opened. Returns whether it was.
bool text_output_close(struct text_output *text);

#endif
