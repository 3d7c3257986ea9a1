// One form of one instruction in one generation, while it is being put together.
#ifndef WAVESMITH_GEN_DRAFT_H
#define WAVESMITH_GEN_DRAFT_H

#include "description.h"

enum { MAX_DRAFT_FIELDS = 96, MAX_DRAFT_ITEMS = 160 };

struct draft {
    struct description *description;
    const struct instruction_row *row;
    const struct form_row *form_row;
    int generation;
    bool has_true16_mode, true16;

    const struct item *items[MAX_DRAFT_ITEMS]; // Those that apply.
    size_t item_count;
    const struct format *format; // The one to blame for a missing field.
    struct field fields[MAX_DRAFT_FIELDS];
    size_t field_count;

    const struct field *owners[NO_BIT]; // What uses each bit.
    struct bits mask, value, initial, filler;
    bool has_overlap;
    bool has_halves; // Some operand is written differently in the two 16-bit syntaxes.

    struct suspects makers; // The lines that decide the fixed bits.

    struct form form;
    struct behaviour behaviour;
    struct layout layout;
    struct slot slots[MAX_OPERANDS + MAX_MODIFIERS];
};

// From `items`, works out the layout, slots and behaviour, and reports what is wrong with them.
void build_draft(struct draft *draft);

// In place of that, once there are mistakes: counts the instruction for each line that the form depends on.
void count_draft(const struct draft *draft);

// Adds the operands and then the modifiers.
void build_slots(struct draft *draft);

const struct field *find_field(const struct draft *draft, const char *name);
bool is_removed(const struct draft *draft, const char *name);

// Marks one bit as the field's, and reports if another field has it.
void claim_bit(struct draft *draft, const struct field *field, unsigned bit);

void report_missing_field(struct draft *draft, const struct item *item);

#define FOR_ITEMS(draft, wanted, each)                                                                                 \
    for (const struct item *const *each##_place = (draft)->items, *(each);                                             \
         each##_place < (draft)->items + (draft)->item_count && ((each) = *each##_place); each##_place++)              \
        if ((each)->kind == (wanted))

#endif
