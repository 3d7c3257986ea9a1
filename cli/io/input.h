// Input files, whole in memory. Any thread may call these.
#ifndef WAVESMITH_CLI_IO_INPUT_H
#define WAVESMITH_CLI_IO_INPUT_H

#include "base/diagnostic.h"

#include <sys/stat.h>

struct input {
    const char *name;   // The path, or "<stdin>".
    struct slice bytes; // Read-only, and followed by WS_PADDING zeros.
    size_t mapped_size;
    struct stat file; // As it was when it was opened.
    bool is_mapped_file, is_standard;
};

// Returns 0, or an errno value. For a search along include paths, where a missing file is no error yet.
int input_open(struct input *input, const char *path);

// The same for a descriptor that is open already. `input` has its name, and is otherwise zero.
int input_load(struct input *input, int descriptor);

const char *input_error_text(int error);

// Like input_open(), but "-" is standard input, and a failure is reported.
bool input_read(struct input *input, const char *path, struct diagnostics *diagnostics);

// Says that a part has been read, so that a huge file does not stay resident as a whole. It can still be read again.
// Bytes that are no part of the input are left alone.
void input_forget(const struct input *input, struct slice part);

// An input that is not closed stays until the process ends.
void input_close(struct input *input);

// A mapped file shows what other processes write to it. Reports that and returns false, if any has.
bool input_was_steady(const struct input *input, struct diagnostics *diagnostics);

// Whether its path still leads to the file as it was read.
bool input_is_current(const struct input *input);

// Names files that will be read later, so that no output replaces them before then.
void announce_inputs(const char *const *paths, size_t count);

#endif
