// The header of numpy's .npy files.
#ifndef WAVESMITH_CLI_IO_NPY_H
#define WAVESMITH_CLI_IO_NPY_H

#include "io/arrays.h"

bool is_npy(struct slice bytes);

// Sets the array's type and shape, and leaves its data in `bytes`. Returns what is wrong, or NULL.
const char *read_npy(struct slice *bytes, struct array *out);

// An array of bfloat16 is written as its bits.
void append_npy_header(struct buffer *out, const struct array *array);

#endif
