// The names that a listing shows for addresses.
#ifndef WAVESMITH_DIS_OBJDUMP_LABELS_H
#define WAVESMITH_DIS_OBJDUMP_LABELS_H

#include "dis/objdump/parts.h"

struct label {
    uint64_t address;
    struct slice name;    // As in the file.
    struct slice escaped; // As an operand has it.
    struct slice shown;   // Also demangled, if that is asked for.
    uint8_t type;         // STT_*
};

// By address, and then by name.
struct label_list {
    VECTOR(struct label) labels;
    VECTOR(struct label) untyped; // Only these can stand for an operand. Filled by dump_labels_complete().
};

struct dump_labels {
    const struct dump *dump;
    struct label_list *sections; // By their index. The null section's are the absolute symbols.
    VECTOR(const struct elf_section *) by_address;
};

bool dump_labels_read(const struct dump *dump, struct dump_labels *out);

// Gives the section's start a label if it has none; with --symbolize-operands, every branch target too.
void dump_labels_complete(struct dump_labels *labels, const struct target *target, const struct elf_section *section);

// The label that stands in place of a branch's operand, or NULL.
const struct label *operand_label(const struct label_list *list, uint64_t address);

// The label from which a comment counts a target's address, or NULL.
const struct label *nearest_label(const struct dump_labels *labels, const struct elf_section *from, uint64_t address);

#endif
