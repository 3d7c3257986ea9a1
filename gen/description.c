// Reads classes, types, families and instruction rows.
#include "description.h"

static const struct enumeration *needed_enumeration(struct catalog *catalog, const char *name, size_t most)
{
    const struct enumeration *found = find_enumeration(catalog, slice_of(name));
    if (!found)
        report(catalog->reader, &whole_description, "the description needs 'enum %s'", name);
    FOR_DECLARATIONS (catalog->reader, "enum", declaration)
        if (found && same(declaration->head.words[1], name))
            check_room(catalog, &declaration->head, found, most);
    return found;
}

static void name_classes(struct description *description, const char *name, uint32_t classes)
{
    struct memory *memory = description->catalog->reader->memory;
    uint32_t *set = MEMORY_NEW(memory, uint32_t);
    *set = classes;
    *VECTOR_PUSH(memory, description->class_names) = name;
    *name_map_slot(memory, &description->class_sets, slice_of(name)) = set;
}

// class NAME CLASS...
static void read_classes(struct description *description)
{
    struct reader *reader = description->catalog->reader;
    for (size_t i = 0; i < description->classes->members.count; i++)
        name_classes(description, description->classes->members.items[i], 1U << i);
    FOR_DECLARATIONS (reader, "class", declaration) {
        const struct line *head = &declaration->head;
        if (!expect_words(reader, head, 3, SIZE_MAX, "class NAME CLASS..."))
            continue;
        uint32_t classes = 0;
        for (size_t i = 2; i < head->count; i++)
            classes |= expect_classes(description, head, slice_of(head->words[i]));
        if (find_classes(description, slice_of(head->words[1])))
            report(reader, head, "class '%s' is declared twice", head->words[1]);
        name_classes(description, head->words[1], classes);
    }
}

// The generator itself needs most of the table of value types, and its names become an enum.
static void read_types(struct description *description)
{
    struct reader *reader = description->catalog->reader;
    description->types = add_enumeration(description->catalog, "value_type");
    FOR_DECLARATIONS (reader, "table", table) {
        if (table->head.count < 2 || !same(table->head.words[1], "value_type"))
            continue;
        FOR_EACH (table->rows, row) {
            if (!expect_words(reader, row, 6, 6, "TYPE REGISTERS SIGNS HALVES SYMBOLS CONSTANTS"))
                continue;
            add_member(description->catalog, row, description->types, row->words[0]);
            check_room(description->catalog, row, description->types, UINT8_MAX + 1);
            int64_t cells[4];
            for (size_t i = 0; i < COUNT_OF(cells); i++)
                cells[i] = expect_at_most(reader, row, slice_of(row->words[i + 1]), UINT8_MAX);
            *VECTOR_PUSH(reader->memory, description->type_rows) =
                (struct value_type_row){cells[0], cells[1], cells[2], cells[3]};
        }
    }
    if (!description->type_rows.count)
        report(reader, &whole_description, "the description needs 'table value_type'");
}

// A mistyped role would make the field an operand that nothing names, and leave its bits free.
static void check_holds(const struct description *description, const struct line *row)
{
    static const char roles[][8] = FIELD_ROLE_TEXTS;
    struct slice rest = slice_of(row->words[1]);
    struct suggestion name = {.typed = take_until(&rest, "/")};
    if (find_member(description->notations, name.typed) >= 0)
        return;
    for (rest = name.typed; rest.data;) {
        name.typed = take_until(&rest, "|");
        if (find_classes(description, name.typed))
            continue;
        offer_classes(description, &name);
        offer_members(description->notations, &name);
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            suggestion_offer(&name, slice_of(roles[i]));
        report_unknown(description->catalog->reader, row, "class, notation or role", &name);
        return;
    }
}

// bundle NAME item...
static void check_bundles(struct description *description)
{
    struct reader *reader = description->catalog->reader;
    struct enumeration names = {.name = "bundle"};
    FOR_DECLARATIONS (reader, "bundle", bundle) {
        const struct line *head = &bundle->head;
        if (!expect_words(reader, head, bundle->rows.count ? 2 : 3, SIZE_MAX, "bundle NAME ITEM..."))
            continue;
        add_member(description->catalog, head, &names, head->words[1]);
        if (find_format(&description->formats, slice_of(head->words[1])))
            report(reader, head, "bundle '%s' has the name of a format", head->words[1]);
    }
}

// Items may name the forms of any family, so these names come first.
static void name_forms(struct description *description)
{
    struct catalog *catalog = description->catalog;
    FOR_DECLARATIONS (catalog->reader, "family", family) {
        FOR_EACH (family->rows, row) {
            if (row->count > 1 && find_member(description->form_names, slice_of(row->words[1])) < 0)
                add_member(catalog, row, description->form_names, row->words[1]);
        }
    }
}

// (form | extra) NAME SUFFIX item...
static void read_form(struct description *description, struct family *family, const struct line *row)
{
    static const char suffixes[][10] = SUFFIX_TEXTS;
    struct reader *reader = description->catalog->reader;
    const bool is_extra = same(row->words[0], "extra");
    struct form_row form = {.line = row, .name = row->words[row->count > 1], .is_extra = is_extra};
    if (!expect_words(reader, row, is_extra || same(row->words[0], "form") ? 4 : SIZE_MAX, SIZE_MAX,
                      "form NAME SUFFIX ITEM...")) {
        *VECTOR_PUSH(reader->memory, family->forms) = form; // So that its instructions are counted.
        return;
    }
    for (enum suffix suffix = SUFFIX_E32; suffix < SUFFIX_COUNT; suffix++)
        if (same(row->words[2], suffixes[suffix]))
            form.suffix = suffix;
    if (!form.suffix && !same(row->words[2], "-"))
        report(reader, row, "unknown suffix '%s'", row->words[2]);
    read_items(description, row, 3, &form.items);
    *VECTOR_PUSH(reader->memory, family->forms) = form;
}

// family NAME CLASS item...
static void read_family(struct description *description, const struct declaration *declaration)
{
    struct catalog *catalog = description->catalog;
    const struct line *head = &declaration->head;
    if (!expect_words(catalog->reader, head, 3, SIZE_MAX, "family NAME CLASS ITEM..."))
        return;
    if (!declaration->rows.count)
        report(catalog->reader, head, "family %s has no forms", head->words[1]);
    struct family *family = MEMORY_NEW(catalog->reader->memory, struct family);
    *family = (struct family){.line = head, .name = head->words[1]};
    *VECTOR_PUSH(catalog->reader->memory, description->families) = family;
    add_member(catalog, head, description->family_names, family->name);
    check_room(catalog, head, description->family_names, UINT8_MAX + 1);
    const int class = expect_member(catalog, head, description->instruction_classes, slice_of(head->words[2]));
    *VECTOR_PUSH(catalog->reader->memory, family->items.all) = (struct item){.line = head,
                                                                             .origin = head,
                                                                             .is_used = head->is_used,
                                                                             .is_origin_used = head->is_used,
                                                                             .kind = ITEM_CLASS,
                                                                             .value = class};
    read_items(description, head, 3, &family->items);
    FOR_EACH (declaration->rows, row)
        read_form(description, family, row);
}

static const struct family *expect_family(struct description *description, const struct line *line, struct slice name)
{
    const int index = expect_member(description->catalog, line, description->family_names, name);
    return index < 0 ? NULL : description->families.items[index];
}

// What a row's words say of each generation, before parents fill the gaps.
struct stated {
    bool has_opcode;
    struct presence presence;
};

// GENERATION '=' ('-' | [FAMILY ':'] OPCODE)   or   GENERATION ':' NEW-NAME
static bool read_generation_word(struct description *description, const struct line *line, const char *word,
                                 const struct family *family, struct stated *stated)
{
    const size_t size = strcspn(word, "=:@");
    if (!slice_starts_with(slice_of(word), "gfx") || !word[size] || word[size] == '@')
        return false;
    struct catalog *catalog = description->catalog;
    const int generation = expect_member(catalog, line, catalog->generations, (struct slice){word, size});
    if (generation < 0)
        return true;
    struct slice rest = slice_of(word + size + 1);
    stated += generation;
    if (word[size] == ':') {
        if (stated->presence.name)
            report(catalog->reader, line, "the row has two names for %.*s", (int)size, word);
        stated->presence.name = rest.data;
        return true;
    }
    if (stated->has_opcode)
        report(catalog->reader, line, "the row has two opcodes for %.*s", (int)size, word);
    stated->has_opcode = true;
    if (!slice_is(rest, "-")) {
        stated->presence.family = strchr(word, ':') ? expect_family(description, line, take_until(&rest, ":")) : family;
        stated->presence.opcode = (uint32_t)expect_at_most(catalog->reader, line, rest, UINT32_MAX);
    }
    return true;
}

// MNEMONIC (generation-word | item)...
static void read_row(struct description *description, const struct line *line, const struct family *family,
                     const struct line *group_line, const struct items *group)
{
    const struct catalog *catalog = description->catalog;
    struct instruction_row row = {.line = line, .group_line = group_line, .group = group};
    struct stated stated[MAX_GENERATIONS] = {0};
    for (size_t i = 1; i < line->count; i++)
        line->is_used[i] = read_generation_word(description, line, line->words[i], family, stated);
    read_items(description, line, 1, &row.items);
    bool has_opcode = false;
    for (size_t generation = 0; generation < catalog->generations->members.count; generation++) {
        const int parent = catalog->parents[generation];
        const struct presence inherited = parent < 0 ? (struct presence){.name = line->words[0]} : row.in[parent];
        row.in[generation] = stated[generation].has_opcode ? stated[generation].presence : inherited;
        row.in[generation].name = stated[generation].presence.name ? stated[generation].presence.name : inherited.name;
        has_opcode |= stated[generation].has_opcode;
    }
    if (!has_opcode)
        report(catalog->reader, line, "%s has no opcode", line->words[0]);
    *VECTOR_PUSH(catalog->reader->memory, description->instructions) = row;
}

// instructions FAMILY item...
//   with item...
static void read_group(struct description *description, const struct declaration *declaration)
{
    struct reader *reader = description->catalog->reader;
    if (!expect_words(reader, &declaration->head, 2, SIZE_MAX, "instructions FAMILY ITEM..."))
        return;
    const struct family *family = expect_family(description, &declaration->head, slice_of(declaration->head.words[1]));
    struct items *group = MEMORY_NEW(reader->memory, struct items);
    read_items(description, &declaration->head, 2, group);
    FOR_EACH (declaration->rows, row) {
        if (same(row->words[0], "with")) {
            read_items(description, row, 1, group);
            continue;
        }
        reader->victim = row;
        count_dependence(reader, &declaration->head);
        read_row(description, row, family, &declaration->head, group);
        reader->victim = NULL;
    }
}

bool read_instructions(struct description *description, struct catalog *catalog)
{
    struct reader *reader = catalog->reader;
    *description = (struct description){
        .catalog = catalog,
        .classes = needed_enumeration(catalog, "operand_class", 32),
        .notations = needed_enumeration(catalog, "notation", UINT8_MAX),
        .rules = needed_enumeration(catalog, "rule", 16),
        .traits = needed_enumeration(catalog, "trait", 64),
        .instruction_classes = needed_enumeration(catalog, "instruction_class", UINT8_MAX),
        .family_names = add_enumeration(catalog, "family"),
        .form_names = add_enumeration(catalog, "form_name"),
    };
    if (!description->classes || !description->notations || !description->rules || !description->traits ||
        !description->instruction_classes || description->classes->members.count > 32)
        return false;
    end_stage(reader);
    read_formats(catalog, &description->formats);
    end_stage(reader);
    read_classes(description);
    end_stage(reader);
    FOR_EACH (description->formats.all, format)
        FOR_EACH (format->rows, field)
            if (field->role == ROLE_VALUE)
                check_holds(description, field->line);
    read_types(description);
    check_bundles(description);
    name_forms(description);
    end_stage(reader);
    FOR_DECLARATIONS (reader, "family", family)
        read_family(description, family);
    end_stage(reader);
    FOR_DECLARATIONS (reader, "instructions", group)
        read_group(description, group);
    return true;
}
