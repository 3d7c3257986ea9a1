// The comments of -l and -S, which say where the instructions below them came from.
#ifndef WAVESMITH_DIS_OBJDUMP_SOURCE_LINES_H
#define WAVESMITH_DIS_OBJDUMP_SOURCE_LINES_H

#include "dis/objdump/parts.h"

// NULL after reporting an error.
struct source_lines *source_lines_read(const struct dump *dump);

// For each instruction in turn, on one thread. Appends what has changed since the one before.
void append_source_lines(struct source_lines *lines, const struct elf_section *section, uint64_t offset,
                         struct buffer *out);

#endif
