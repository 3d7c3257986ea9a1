// Every form of every instruction in every generation, with equal parts shared.
#ifndef WAVESMITH_GEN_FORMS_H
#define WAVESMITH_GEN_FORMS_H

#include "description.h"

// Equal values stored once, in the order of their first use.
struct pool {
    struct name_map index;
    VECTOR(const void *) values;
};

size_t pool_add(struct memory *memory, struct pool *pool, const void *value, size_t size);

struct made_form {
    struct form form;
    const struct instruction_row *row;
    const struct form_row *form_row;
    const struct layout *layout;
    struct suspects makers; // The lines that decide its fixed bits.
    int generation;
    size_t number;    // In all_forms, where generations share the forms of an instruction that is the same in them.
    bool is_extended; // A source code stands for an extra word, as in DPP.
};

struct mnemonic {
    const char *name;
    size_t number;
    size_t first_form[MAX_GENERATIONS]; // 0 if the generation lacks it.
};

struct forms {
    struct description *description;
    VECTOR(struct made_form) all; // By generation. The first is a blank that stands for "none".
    VECTOR(size_t) distinct;      // For each number, the first in `all` that has it.
    struct name_map known_runs;
    struct pool slots, slot_lists, fillers, layouts, behaviours;
    VECTOR(uint16_t) layout_slots;
    struct name_map mnemonic_index;
    VECTOR(struct mnemonic *) mnemonics;
};

void make_forms(struct forms *forms, struct description *description);

#endif
