// A file that is being written, to take the place of its destination. It has no name until then, so no kill can leave
// it behind. On a file system without O_TMPFILE it has one, and the signals that can be caught remove it.
#ifndef WAVESMITH_CLI_IO_TEMPORARY_H
#define WAVESMITH_CLI_IO_TEMPORARY_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

// They stay on one list until the process ends and are reused, so that a signal handler can walk it without a lock.
struct temporary {
    struct temporary *next;
    atomic_bool is_taken, has_name;
    char path[PATH_MAX];
    char destination[PATH_MAX]; // With symbolic links followed.
};

// Follows symbolic links to the name that a file written to `path` takes. A failure sets errno.
bool find_destination(const char *path, char destination[PATH_MAX]);

// Returns a descriptor to write to, or -1 with errno set.
int temporary_create(const char *destination, struct temporary **out);

// Both give the temporary up. The first closes the descriptor too, and returns 0 or an errno value.
int temporary_commit(struct temporary *temporary, int descriptor);
void temporary_remove(struct temporary *temporary);

void remove_all_temporaries(void);

#endif
