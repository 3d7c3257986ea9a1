// This folder is all that the command does with files and the terminal. An input is whole in memory (input.h), and is
// recorded so that no output can replace it. Diagnostics are rendered by report.h.
//
// An output is whole or absent. A regular file is written without a name and is renamed into place at the end, so an
// error, a full disk or a signal leaves the old file as it was. "-" is standard output; it, pipes and devices are
// written directly. Any thread may call these.
#ifndef WAVESMITH_CLI_IO_OUTPUT_H
#define WAVESMITH_CLI_IO_OUTPUT_H

#include "base/sink.h"
#include "io/input.h"

struct output {
    const char *name;
    struct diagnostics *diagnostics;
    const char *unopened_path;   // NULL once it has been opened.
    int descriptor;              // Negative if it is not open.
    int error;                   // The errno value of the first write that failed.
    struct temporary *temporary; // NULL if the output is written directly.
};

// Each function that returns false has reported why.

// The whole output in one call.
bool write_output(const char *path, struct slice bytes, struct diagnostics *diagnostics);

// An output in pieces. One that opens must end in output_commit() or output_discard().
bool output_open(struct output *output, const char *path, struct diagnostics *diagnostics);

// The same, but nothing happens before the first write or the commit. It may be discarded whether it opened or not.
void output_plan(struct output *output, const char *path, struct diagnostics *diagnostics);

// Not buffered, so write large pieces. A failure sets output->error, and output_commit() reports it.
void output_write(struct output *output, struct slice bytes);

// For a struct stream.
struct sink output_sink(struct output *output);

bool output_commit(struct output *output);
void output_discard(struct output *output);

// Whether no two of the paths lead to one file, however they are spelt.
bool outputs_differ(struct memory *memory, const char *const *paths, size_t count, struct diagnostics *diagnostics);

#endif
