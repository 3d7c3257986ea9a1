// Conditions: "gfx9..gfx11+fmac-wave64,gfx1250" is a list of alternatives, each a set of generations and features.
#include "catalog.h"

static unsigned all_generations(const struct catalog *catalog)
{
    return (1U << catalog->generations->members.count) - 1;
}

static bool same_term(const struct term *a, const struct term *b)
{
    return a->generations == b->generations && !memcmp(&a->required, &b->required, sizeof a->required) &&
           !memcmp(&a->forbidden, &b->forbidden, sizeof a->forbidden);
}

static void add_term(struct catalog *catalog, struct condition *condition, const struct term *term)
{
    for (size_t i = 0; i < COUNT_OF(term->required.words); i++)
        if (term->required.words[i] & term->forbidden.words[i])
            return;
    FOR_EACH (condition->terms, known)
        if (same_term(known, term))
            return;
    if (term->generations)
        *VECTOR_PUSH(catalog->reader->memory, condition->terms) = *term;
}

static unsigned intern(struct catalog *catalog, const struct condition *condition)
{
    for (unsigned number = 0; number < catalog->conditions.count; number++) {
        const struct condition *known = &catalog->conditions.items[number];
        size_t i = 0;
        while (i < known->terms.count && i < condition->terms.count &&
               same_term(&known->terms.items[i], &condition->terms.items[i]))
            i++;
        if (i == known->terms.count && i == condition->terms.count) {
            memory_free(catalog->reader->memory, condition->terms.items);
            return number;
        }
    }
    *VECTOR_PUSH(catalog->reader->memory, catalog->conditions) = *condition;
    return (unsigned)catalog->conditions.count - 1;
}

static struct slice take_before_sign(struct slice *rest, size_t skip)
{
    size_t size = skip;
    while (size < rest->size && rest->data[size] != '+' && rest->data[size] != '-')
        size++;
    const struct slice taken = {rest->data + skip, size - skip};
    *rest = (struct slice){rest->data + size, rest->size - size};
    return taken;
}

// generations = 'all' | NAME | [NAME] '..' [NAME] | nothing
static unsigned parse_generations(struct catalog *catalog, const struct line *line, struct slice text)
{
    if (slice_is(text, "all"))
        return all_generations(catalog);
    const struct slice from = take_until(&text, "..");
    const struct slice to = text.data ? text : from;
    const int first = from.size ? expect_member(catalog, line, catalog->generations, from) : 0;
    const int named = to.size ? expect_member(catalog, line, catalog->generations, to) : -1;
    const int last = named >= 0 ? catalog->last_within[named] : to.size ? -1 : MAX_GENERATIONS;
    if (last >= 0 && first > last)
        report(catalog->reader, line, "the range '%.*s..%.*s' runs backwards", SLICE_ARGS(from), SLICE_ARGS(to));
    // A faulty range holds everywhere, so that the instructions under it are counted.
    if (first < 0 || last < 0 || first > last)
        return all_generations(catalog);
    return all_generations(catalog) & ((2U << last) - 1) & ~((1U << first) - 1);
}

// condition = term (',' term)*      term = generations (('+' | '-') FEATURE)*
unsigned parse_condition(struct catalog *catalog, const struct line *line, struct slice text)
{
    struct condition condition = {0};
    while (text.data) {
        struct slice rest = take_until(&text, ",");
        if (!rest.size)
            report(catalog->reader, line, "a condition has an empty alternative");
        struct term term = {.generations = parse_generations(catalog, line, take_before_sign(&rest, 0))};
        while (rest.size) {
            struct features *set = *rest.data == '+' ? &term.required : &term.forbidden;
            const int feature = expect_member(catalog, line, catalog->features, take_before_sign(&rest, 1));
            if (feature >= 0)
                set_feature(set, (size_t)feature, true);
        }
        add_term(catalog, &condition, &term);
    }
    return intern(catalog, &condition);
}

unsigned condition_of_term(struct catalog *catalog, const struct term *term)
{
    struct condition condition = {0};
    add_term(catalog, &condition, term);
    return intern(catalog, &condition);
}

bool looks_like_condition(const char *word)
{
    const bool is_sign = *word == '+' || *word == '-';
    return !strpbrk(word, "=:") && (slice_starts_with(slice_of(word), "gfx") || *word == '.' || (is_sign && word[1]));
}

unsigned both_conditions(struct catalog *catalog, unsigned a, unsigned b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    struct condition condition = {0};
    FOR_EACH (catalog->conditions.items[a].terms, left) {
        FOR_EACH (catalog->conditions.items[b].terms, right) {
            struct term term = *left;
            term.generations &= right->generations;
            for (size_t i = 0; i < COUNT_OF(term.required.words); i++) {
                term.required.words[i] |= right->required.words[i];
                term.forbidden.words[i] |= right->forbidden.words[i];
            }
            add_term(catalog, &condition, &term);
        }
    }
    return intern(catalog, &condition);
}

// Drops from the term each feature on which all processors of the generation agree. False if it fails on them all.
static bool settle_features(const struct catalog *catalog, struct term *term, int generation)
{
    for (size_t word = 0; word < COUNT_OF(term->required.words); word++) {
        uint64_t some = catalog->modes.words[word];
        uint64_t every = ~catalog->modes.words[word];
        FOR_EACH (catalog->processors, processor) {
            if (processor->generation == generation) {
                some |= processor->features.words[word];
                every &= processor->features.words[word];
            }
        }
        if (term->required.words[word] & ~some || term->forbidden.words[word] & every)
            return false;
        term->required.words[word] &= ~every;
        term->forbidden.words[word] &= some;
    }
    return true;
}

int condition_within(struct catalog *catalog, unsigned condition, int generation)
{
    if (!condition)
        return 0;
    const struct term always = {.generations = all_generations(catalog)};
    struct condition rest = {0};
    FOR_EACH (catalog->conditions.items[condition].terms, each) {
        struct term term = *each;
        if (!(term.generations >> generation & 1) || !settle_features(catalog, &term, generation))
            continue;
        term.generations = always.generations;
        if (same_term(&term, &always))
            return 0;
        add_term(catalog, &rest, &term);
    }
    return rest.terms.count ? (int)intern(catalog, &rest) : -1;
}

bool condition_holds(const struct catalog *catalog, unsigned condition, int generation, const struct features *features)
{
    FOR_EACH (catalog->conditions.items[condition].terms, term) {
        uint64_t unmet = 0;
        for (size_t i = 0; i < COUNT_OF(features->words); i++)
            unmet |= (term->required.words[i] & ~features->words[i]) | (term->forbidden.words[i] & features->words[i]);
        if (term->generations >> generation & 1 && !unmet)
            return true;
    }
    return false;
}
