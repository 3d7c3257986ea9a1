// This folder turns the text in isa/ into constant tables. It reads the text into declarations, resolves their names,
// and makes every form of every instruction for each generation. It then compares the forms, so that no two share an
// encoding, and writes them with their equal parts shared. A stage runs only if those before it found no mistake.
//
// Here are the instructions as the description states them. Families, forms, groups and rows are all lists of items,
// and a form of an instruction is made from the items of its family, group, row and form, in that order.
#ifndef WAVESMITH_GEN_DESCRIPTION_H
#define WAVESMITH_GEN_DESCRIPTION_H

#include "base/name_map.h"
#include "formats.h"

enum item_kind {
    ITEM_CONDITION,  // gfx8..gfx10+feature
    ITEM_FORMAT,     // NAME or NAME>>BITS
    ITEM_OPERAND,    // NAME:TYPE/QUALIFIER...
    ITEM_MODIFIER,   // [NAME(ELEMENTS):NOTATION/QUALIFIER...]
    ITEM_QUALIFIERS, // NAME/QUALIFIER...
    ITEM_ASSIGN,     // FIELD=VALUE
    ITEM_PIN,        // FIELD==VALUE: the text must give a modifier this value
    ITEM_PRESET,     // FIELD
    ITEM_OPCODE_OFFSET,
    ITEM_NO,    // no:NAME, of an operand, modifier, class, trait, format, form or old name
    ITEM_WITH,  // with:FORM
    ITEM_ALIAS, // alias:NAME
    ITEM_DOES,  // does:OPERATION
    ITEM_CLASS,
    ITEM_TRAIT,
    ITEM_RULE,
    ITEM_FORM_FLAG,
    ITEM_EXTENDS_INTEGERS,
};

struct item {
    const struct line *line;
    const struct line *origin;      // The line that names the outermost bundle, or else `line`.
    bool *is_used, *is_origin_used; // Of the word on each of the two.
    enum item_kind kind;
    const char *name, *type, *qualifiers, *elements; // The last three may be NULL.
    const struct format *format;
    int64_t value;
    unsigned condition; // From @CONDITION.
    const char *form;   // From @FORM, or NULL.
};

struct items {
    VECTOR(struct item) all;
};

struct form_row {
    const struct line *line;
    const char *name;
    enum suffix suffix;
    bool is_extra; // Only for the instructions that ask for it.
    struct items items;
};

struct family {
    const struct line *line;
    const char *name;
    struct items items;
    VECTOR(struct form_row) forms;
};

// What a row says of one generation. `family` is NULL where the instruction is absent.
struct presence {
    const struct family *family;
    uint32_t opcode;
    const char *name;
};

struct instruction_row {
    const struct line *line;
    const struct line *group_line;
    const struct items *group;
    struct items items;
    struct presence in[MAX_GENERATIONS];
    int operation;
};

struct value_type_row {
    int64_t registers, signs, halves, symbols;
};

struct description {
    struct catalog *catalog;
    struct formats formats;
    const struct enumeration *classes, *notations, *rules, *traits, *instruction_classes;
    struct enumeration *types, *family_names, *form_names;
    VECTOR(struct value_type_row) type_rows;
    struct name_map class_sets; // To a uint32_t with a bit for each class.
    VECTOR(const char *) class_names;
    VECTOR(struct family *) families;
    VECTOR(struct instruction_row) instructions;
};

// False if the description has mistakes that make it useless to go on.
bool read_instructions(struct description *description, struct catalog *catalog);

// Adds the line's words from `first` on, but for those that are already marked as used. Bundles are expanded in place.
void read_items(struct description *description, const struct line *line, size_t first, struct items *items);

// classes = NAME ('|' NAME)*. 0 if a name is no class, which expect_classes() reports too.
uint32_t find_classes(const struct description *description, struct slice text);
uint32_t expect_classes(const struct description *description, const struct line *line, struct slice text);
void offer_classes(const struct description *description, struct suggestion *suggestion);

#endif
