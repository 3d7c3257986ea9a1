// Which files the process reads, and where they are mapped. Any thread may call these.
#ifndef WAVESMITH_CLI_IO_INPUT_RECORD_H
#define WAVESMITH_CLI_IO_INPUT_RECORD_H

#include "base/slice.h"

#include <sys/stat.h>

// Those that add to the record return false if memory runs out.

bool record_input(const struct stat *file);
bool is_recorded_input(const struct stat *file);

// The name is copied.
bool record_mapping(struct slice bytes, const char *name);
void erase_mapping(struct slice bytes);

// The name of the file that is mapped at the address, or NULL. The handler of a fault may call it, since nothing
// touches a mapping while it holds the record's lock.
const char *file_mapped_at(const void *address);

#endif
