#include "catalog.h"

struct enumeration *add_enumeration(struct catalog *catalog, const char *name)
{
    struct enumeration *enumeration = MEMORY_NEW(catalog->reader->memory, struct enumeration);
    enumeration->name = name;
    *VECTOR_PUSH(catalog->reader->memory, catalog->enumerations) = enumeration;
    return enumeration;
}

const struct enumeration *find_enumeration(const struct catalog *catalog, struct slice name)
{
    FOR_EACH (catalog->enumerations, enumeration)
        if (slice_is(name, (*enumeration)->name))
            return *enumeration;
    return NULL;
}

int find_member(const struct enumeration *enumeration, struct slice name)
{
    for (size_t i = 0; i < enumeration->members.count; i++)
        if (slice_is(name, enumeration->members.items[i]))
            return (int)i;
    return -1;
}

void offer_members(const struct enumeration *enumeration, struct suggestion *suggestion)
{
    FOR_EACH (enumeration->members, member)
        suggestion_offer(suggestion, slice_of(*member));
}

void check_room(struct catalog *catalog, const struct line *line, const struct enumeration *enumeration, size_t most)
{
    if (enumeration->members.count > most)
        report(catalog->reader, line, "enum %s has room for %zu members", enumeration->name, most);
}

int expect_member(struct catalog *catalog, const struct line *line, const struct enumeration *enumeration,
                  struct slice name)
{
    const int member = find_member(enumeration, name);
    if (member < 0) {
        struct suggestion suggestion = {.typed = name};
        offer_members(enumeration, &suggestion);
        (enumeration->is_derived ? report_misspelt : report_unknown)(catalog->reader, line, enumeration->name,
                                                                     &suggestion);
    }
    return member;
}

int add_member(struct catalog *catalog, const struct line *line, struct enumeration *enumeration, const char *name)
{
    if (find_member(enumeration, slice_of(name)) >= 0)
        report(catalog->reader, line, "%s '%s' is declared twice", enumeration->name, name);
    *VECTOR_PUSH(catalog->reader->memory, enumeration->members) = name;
    return (int)enumeration->members.count - 1;
}

// enum NAME MEMBER...   (members may go on in rows)
static void read_enumeration(struct catalog *catalog, const struct declaration *declaration)
{
    const struct line *head = &declaration->head;
    if (!expect_words(catalog->reader, head, 2, SIZE_MAX, "enum NAME MEMBER..."))
        return;
    if (find_enumeration(catalog, slice_of(head->words[1])))
        report(catalog->reader, head, "enum '%s' is declared twice", head->words[1]);
    struct enumeration *enumeration = add_enumeration(catalog, head->words[1]);
    for (size_t i = 2; i < head->count; i++)
        add_member(catalog, head, enumeration, head->words[i]);
    FOR_EACH (declaration->rows, row)
        for (size_t i = 0; i < row->count; i++)
            add_member(catalog, row, enumeration, row->words[i]);
    if (!enumeration->members.count)
        report(catalog->reader, head, "enum '%s' has no members", enumeration->name);
}

// NAME MAJOR.MINOR.STEPPING ELF-MACHINE
static void read_processor(struct catalog *catalog, const struct line *row, int generation)
{
    if (!expect_words(catalog->reader, row, 3, 3, "PROCESSOR MAJOR.MINOR.STEPPING ELF-MACHINE"))
        return;
    struct processor_row processor = {.line = row, .name = row->words[0], .generation = generation};
    struct slice version = slice_of(row->words[1]);
    for (size_t i = 0; i < COUNT_OF(processor.version); i++)
        processor.version[i] =
            expect_at_most(catalog->reader, row, i < 2 ? take_until(&version, ".") : version, UINT8_MAX);
    if (strlen(processor.name) > LONGEST_PROCESSOR_NAME)
        report(catalog->reader, row, "a processor's name has at most %d characters", LONGEST_PROCESSOR_NAME);
    processor.elf_machine = expect_at_most(catalog->reader, row, slice_of(row->words[2]), UINT8_MAX);
    FOR_EACH (catalog->processors, other)
        if (same(other->name, processor.name) || other->elf_machine == processor.elf_machine)
            report(catalog->reader, row, "%s repeats the name or ELF machine of %s", processor.name, other->name);
    *VECTOR_PUSH(catalog->reader->memory, catalog->processors) = processor;
}

// generation NAME [('from' | 'within') PARENT]
static void read_generation(struct catalog *catalog, const struct declaration *declaration)
{
    const struct line *head = &declaration->head;
    const bool is_within = head->count == 4 && same(head->words[2], "within");
    const bool has_parent = is_within || (head->count == 4 && same(head->words[2], "from"));
    // A faulty line still declares its name, which the next generation refers to.
    if (!has_parent && !expect_words(catalog->reader, head, 2, 2, "generation NAME [from PARENT]") && head->count < 2)
        return;
    if (catalog->generations->members.count == MAX_GENERATIONS) {
        report(catalog->reader, head, "there is room for %d generations", MAX_GENERATIONS);
        return;
    }
    const int parent = has_parent ? expect_member(catalog, head, catalog->generations, slice_of(head->words[3])) : -1;
    const int generation = add_member(catalog, head, catalog->generations, head->words[1]);
    catalog->parents[generation] = parent;
    catalog->last_within[generation] = generation;
    if (is_within && parent >= 0) {
        if (catalog->last_within[parent] != generation - 1)
            report(catalog->reader, head, "a generation within %s must come right after it", head->words[3]);
        catalog->last_within[parent] = generation;
    }
    FOR_EACH (declaration->rows, row)
        read_processor(catalog, row, generation);
    if (!declaration->rows.count)
        report(catalog->reader, head, "generation %s has no processors", head->words[1]);
}

// The first or last processor that a generation's or a processor's name stands for, or -1.
static int processor_bound(struct catalog *catalog, const struct line *line, struct slice name, bool last)
{
    const int generation = find_member(catalog->generations, name);
    int found = -1;
    for (size_t i = 0; i < catalog->processors.count && (last || found < 0); i++) {
        const struct processor_row *processor = &catalog->processors.items[i];
        if (generation >= 0 ? processor->generation == (last ? catalog->last_within[generation] : generation)
                            : slice_is(name, processor->name))
            found = (int)i;
    }
    // Processors' names are all alike, so a suggestion would be a guess.
    if (found < 0)
        report_unknown(catalog->reader, line, "processor or generation", &(struct suggestion){.typed = name});
    return found;
}

// owners = ['-'] (NAME | [NAME] '..' [NAME])
static void give_feature(struct catalog *catalog, const struct line *line, size_t feature, const char *owners)
{
    const bool on = *owners != '-';
    struct slice rest = slice_of(owners + !on);
    const struct slice from = take_until(&rest, "..");
    const struct slice to = rest.data ? rest : from;
    const int first = from.size ? processor_bound(catalog, line, from, false) : 0;
    const int last = to.size ? processor_bound(catalog, line, to, true) : (int)catalog->processors.count - 1;
    if (last >= 0 && first > last)
        report(catalog->reader, line, "the range '%s' runs backwards", owners);
    for (int i = first; i >= 0 && i <= last; i++)
        set_feature(&catalog->processors.items[i].features, feature, on);
}

// (feature | mode) NAME OWNERS...
static void read_feature(struct catalog *catalog, const struct line *head)
{
    if (!expect_words(catalog->reader, head, 2, SIZE_MAX, "feature NAME PROCESSOR..."))
        return;
    if (catalog->features->members.count == MAX_FEATURES) {
        report(catalog->reader, head, "there is room for %d features", MAX_FEATURES);
        return;
    }
    const size_t feature = (size_t)add_member(catalog, head, catalog->features, head->words[1]);
    catalog->feature_lines[feature] = head;
    if (head->count == 2 && same(head->words[0], "feature"))
        report(catalog->reader, head, "no processor has feature %s", head->words[1]);
    set_feature(&catalog->modes, feature, same(head->words[0], "mode"));
    for (size_t i = 2; i < head->count; i++)
        give_feature(catalog, head, feature, head->words[i]);
}

bool read_catalog(struct catalog *catalog, struct reader *reader)
{
    *catalog = (struct catalog){.reader = reader};
    catalog->generations = add_enumeration(catalog, "generation");
    catalog->features = add_enumeration(catalog, "feature");
    FOR_DECLARATIONS (reader, "enum", declaration)
        read_enumeration(catalog, declaration);
    FOR_DECLARATIONS (reader, "generation", declaration)
        read_generation(catalog, declaration);
    if (!catalog->processors.count && !reader->findings.count)
        report(reader, &whole_description, "there is no generation");
    if (!end_stage(reader))
        return false;
    FOR_DECLARATIONS (reader, "mode", declaration)
        read_feature(catalog, &declaration->head);
    FOR_DECLARATIONS (reader, "feature", declaration)
        read_feature(catalog, &declaration->head);
    parse_condition(catalog, NULL, SLICE("all"));
    end_stage(reader);
    return true;
}
