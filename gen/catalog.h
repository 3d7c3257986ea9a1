// What the rest of the description refers to by name: enumerations, generations, processors, features and conditions.
#ifndef WAVESMITH_GEN_CATALOG_H
#define WAVESMITH_GEN_CATALOG_H

#include "reader.h"

enum { MAX_GENERATIONS = 16, MAX_FEATURES = 192, LONGEST_PROCESSOR_NAME = 19 };

struct enumeration {
    const char *name;
    VECTOR(const char *) members;
    bool is_derived; // From other names, so an unused member is no sign of a mistake.
};

struct features {
    uint64_t words[MAX_FEATURES / 64];
};

struct processor_row {
    const struct line *line;
    const char *name;
    int generation;
    int64_t version[3];
    int64_t elf_machine;
    struct features features;
};

// One alternative of a condition.
struct term {
    unsigned generations;
    struct features required, forbidden;
};

struct condition {
    VECTOR(struct term) terms;
};

struct catalog {
    struct reader *reader;
    VECTOR(struct enumeration *) enumerations;
    struct enumeration *generations, *features;
    int parents[MAX_GENERATIONS];     // The generation that each one takes its facts from, or -1.
    int last_within[MAX_GENERATIONS]; // The last generation that a name stands for: itself, or one within it.
    struct features modes;            // The features that a user can turn on and off.
    const struct line *feature_lines[MAX_FEATURES];
    VECTOR(struct processor_row) processors;
    VECTOR(struct condition) conditions; // The first one always holds.
};

// False if the description has mistakes that make it useless to go on.
bool read_catalog(struct catalog *catalog, struct reader *reader);

struct enumeration *add_enumeration(struct catalog *catalog, const char *name);
const struct enumeration *find_enumeration(const struct catalog *catalog, struct slice name);
int add_member(struct catalog *catalog, const struct line *line, struct enumeration *enumeration, const char *name);

// Reports if the enumeration has grown past `most` members.
void check_room(struct catalog *catalog, const struct line *line, const struct enumeration *enumeration, size_t most);

void offer_members(const struct enumeration *enumeration, struct suggestion *suggestion);

// The member's number, or -1. expect_member() reports a missing one too.
int find_member(const struct enumeration *enumeration, struct slice name);
int expect_member(struct catalog *catalog, const struct line *line, const struct enumeration *enumeration,
                  struct slice name);

// True if the word is meant as a condition, whether or not it is a good one.
bool looks_like_condition(const char *word);

// These give a condition's number. Equal conditions share one.
unsigned parse_condition(struct catalog *catalog, const struct line *line, struct slice text);
unsigned condition_of_term(struct catalog *catalog, const struct term *term);
unsigned both_conditions(struct catalog *catalog, unsigned a, unsigned b);

// What is left of the condition's question once the generation is known; -1 if it never holds there.
int condition_within(struct catalog *catalog, unsigned condition, int generation);

bool condition_holds(const struct catalog *catalog, unsigned condition, int generation,
                     const struct features *features);

static inline bool has_feature(const struct features *features, size_t feature)
{
    return (features->words[feature / 64] >> (feature % 64)) & 1;
}

static inline void set_feature(struct features *features, size_t feature, bool on)
{
    features->words[feature / 64] &= ~(UINT64_C(1) << (feature % 64));
    features->words[feature / 64] |= (uint64_t)on << (feature % 64);
}

#endif
