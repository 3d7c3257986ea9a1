// A kernel, a function or a variable as lines of text, with nothing in their keys that depends on where it lies.
#ifndef WAVESMITH_INFO_DIFF_LINES_H
#define WAVESMITH_INFO_DIFF_LINES_H

#include "info/diff/alignment.h"
#include "info/kernel_info.h"

struct line {
    size_t start, size; // In the text.
    uint64_t address;   // Of code.
    size_t label;       // The index of the line that this one points to, or NO_PARTNER.
};

// Start one as (struct lines){.text.memory = memory}.
struct lines {
    struct buffer text;
    VECTOR(struct line) list;
    VECTOR(uint64_t) keys; // Equal for lines that differ only in the address of their label.
};

// Makes a line of the text from `start` on, which is also its key.
void end_line(struct lines *lines, size_t start, uint64_t address);

// Each instruction, and a label for each place that one of them points to.
void add_code_lines(struct lines *lines, const struct code_object *code, const struct function *function);

// Its target, resources, descriptor and metadata.
void add_kernel_lines(struct lines *lines, const struct code_object *code, const struct kernel_info *info);

void add_variable_lines(struct lines *lines, const struct code_object *code, const struct object_symbol *symbol);

// What belongs to no kernel and has no name: other data, and the rest of the metadata. `metadata` may be NULL.
void add_other_lines(struct lines *lines, const struct code_object *code, const struct metadata *metadata);

#endif
