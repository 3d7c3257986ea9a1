// The tables of isa/hazards.isa in one shape: the rules that hold for a target, and the text of their cures.
#ifndef WAVESMITH_CHECK_HAZARD_RULES_H
#define WAVESMITH_CHECK_HAZARD_RULES_H

#include "ir/step.h"

enum { MOST_HAZARD_RULES = TIMED_HAZARD_ROWS + LASTING_HAZARD_ROWS, PRIMER_COUNT = LINK_COUNT - LINK_PRIMED };

struct party {
    uint64_t all, none; // Groups.
    uint32_t roles;
};

// A row of either table.
struct hazard_rule {
    struct party first, second;
    uint64_t ends, across, outlasts, read_by;
    uint64_t counts; // The groups whose instructions count towards `length`.
    int length;
    int only_passes;
    bool adds_passes, is_timed;
    uint8_t name, link, cure;
};

// The rules that an instruction of exactly these groups has a part in.
struct rule_parts {
    uint64_t groups;
    uint8_t starts[MOST_HAZARD_RULES];
    uint8_t start_count;
    bool completes[MOST_HAZARD_RULES];
};

enum { KNOWN_PARTS_BITS = 7 };

struct hazard_rules {
    struct rule_parts known_parts[1 << KNOWN_PARTS_BITS]; // Code has few different sets of groups.
    struct hazard_rule items[MOST_HAZARD_RULES];
    uint8_t count;
    const struct hazard_primer_row *primers[PRIMER_COUNT]; // For each link from LINK_PRIMED on, or NULL.
};

// Leaves out the rules of other kinds than `wanted`, and those that code with only these groups cannot break.
void choose_hazard_rules(const struct target *target, uint64_t groups, uint64_t wanted, struct hazard_rules *out);

// The result holds until the next call. `groups` is not 0.
const struct rule_parts *parts_of(struct hazard_rules *rules, uint64_t groups);

// What must come between two instructions.
struct cure {
    uint64_t groups; // Rows of table hazard_cure.
    unsigned wait_states;
    unsigned valu_count; // How many of the row for `valu`.
};

// Appends the instructions, each with a line end.
void append_cure(struct buffer *out, const struct target *target, struct cure cure);

#endif
