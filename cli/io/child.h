// Other programs. `words` starts with the program, which is looked for on the PATH, and ends with NULL.
#ifndef WAVESMITH_CLI_IO_CHILD_H
#define WAVESMITH_CLI_IO_CHILD_H

#include <sys/types.h>

// `output` becomes its standard output. Returns 0, or an errno value.
int child_start(const char *const *words, int output, pid_t *child);

// Its exit status, as a shell gives it.
int child_wait(pid_t child);

// Becomes the program. Returns an errno value if it cannot.
int become_program(const char *const *words);

#endif
