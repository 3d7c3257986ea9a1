// Reads and writes that go on after a signal, and wait for a pipe that whoever started us has made non-blocking.
#ifndef WAVESMITH_CLI_IO_FD_IO_H
#define WAVESMITH_CLI_IO_FD_IO_H

#include "base/slice.h"

#include <sys/types.h>

// As read().
ssize_t read_some(int descriptor, void *bytes, size_t capacity);

// Returns 0, or an errno value.
int write_all(int descriptor, struct slice bytes);

#endif
