// The words of families, forms, groups and rows.
#include "description.h"

enum { DEEPEST_BUNDLE = 8 };

// What a word gets from the words and bundles around it.
struct context {
    struct description *description;
    struct items *items;
    unsigned condition;
    const char *form;
    int depth;
    bool in_brackets;
};

static const char *copy(const struct context *context, struct slice text)
{
    return text.data ? slice_copy(context->description->catalog->reader->memory, text) : NULL;
}

uint32_t find_classes(const struct description *description, struct slice text)
{
    uint32_t classes = 0;
    while (text.data) {
        const uint32_t *set = name_map_get(&description->class_sets, take_until(&text, "|"));
        if (!set)
            return 0;
        classes |= *set;
    }
    return classes;
}

static void read_word(struct context *outer, const struct line *line, const char *word);

static bool expand_bundle(struct context context, const struct line *line, struct slice name)
{
    struct reader *reader = context.description->catalog->reader;
    FOR_DECLARATIONS (reader, "bundle", bundle) {
        if (bundle->head.count < 2 || !slice_is(name, bundle->head.words[1]))
            continue;
        if (++context.depth > DEEPEST_BUNDLE) {
            report(reader, line, "bundle '%.*s' contains itself", SLICE_ARGS(name));
            return true;
        }
        for (size_t i = 2; i < bundle->head.count; i++)
            read_word(&context, &bundle->head, bundle->head.words[i]);
        FOR_EACH (bundle->rows, row)
            for (size_t i = 0; i < row->count; i++)
                read_word(&context, row, row->words[i]);
        return true;
    }
    return false;
}

static bool is_preset(const struct description *description, struct slice name)
{
    FOR_EACH (description->formats.all, format)
        for (size_t generation = 0; generation < MAX_GENERATIONS; generation++)
            FOR_EACH (format->fields[generation], field)
                if (field->role == ROLE_PRESET && slice_is(name, field->name))
                    return true;
    return false;
}

static bool read_member(struct item *item, enum item_kind kind, const struct enumeration *enumeration)
{
    item->kind = kind;
    item->value = find_member(enumeration, slice_of(item->name));
    return item->value >= 0;
}

static bool read_form_flag(struct item *item)
{
    static const struct {
        char name[16];
        enum form_flag flag;
    } flags[] = {{"bare", FORM_BARE},
                 {"first_half", FORM_FIRST_HALF},
                 {"second_half", FORM_SECOND_HALF},
                 {"always_halves", FORM_ALWAYS_HALVES},
                 {"decode_only", FORM_DECODE_ONLY},
                 {"assemble_only", FORM_ASSEMBLE_ONLY}};
    item->kind = ITEM_FORM_FLAG;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        item->value = flags[i].flag;
        if (same(item->name, flags[i].name))
            return true;
    }
    return false;
}

static void read_plain_word(const struct context *context, struct item *item, struct slice shift)
{
    const struct description *description = context->description;
    const struct slice name = take_until(&shift, ">>");
    item->name = copy(context, name);
    item->format = find_format(&description->formats, name);
    if (item->format) {
        item->kind = ITEM_FORMAT;
        item->value = shift.data ? expect_number(description->catalog->reader, item->line, shift) : 0;
    } else if (slice_is(name, "extends_integers")) {
        item->kind = ITEM_EXTENDS_INTEGERS;
    } else if (!read_member(item, ITEM_TRAIT, description->traits) &&
               !read_member(item, ITEM_RULE, description->rules) &&
               !read_member(item, ITEM_CLASS, description->instruction_classes) && !read_form_flag(item)) {
        item->kind = ITEM_PRESET;
        if (!is_preset(description, name))
            report(description->catalog->reader, item->line, "unknown word '%s'", item->name);
    }
}

// slot = NAME ['(' ELEMENTS ')'] [':' [TYPE]] ('/' QUALIFIER)*
static void read_slot(const struct context *context, struct item *item, struct slice qualifiers)
{
    struct slice type = take_until(&qualifiers, "/");
    struct slice elements = take_until(&type, ":");
    const struct slice name = take_until(&elements, "(");
    item->kind = context->in_brackets ? ITEM_MODIFIER : type.data ? ITEM_OPERAND : ITEM_QUALIFIERS;
    item->name = copy(context, name);
    item->type = type.size ? copy(context, type) : NULL;
    item->qualifiers = copy(context, qualifiers);
    item->elements = copy(context, elements.data ? take_until(&elements, ")") : elements);
}

static bool read_prefixed(const struct context *context, struct item *item, struct slice text, const char *prefix,
                          enum item_kind kind)
{
    if (!slice_starts_with(text, prefix))
        return false;
    take_until(&text, prefix);
    item->kind = kind;
    item->name = copy(context, text);
    return true;
}

static void read_body(const struct context *context, struct item *item, struct slice text)
{
    struct catalog *catalog = context->description->catalog;
    const char *word = copy(context, text);
    if (context->in_brackets) {
        read_slot(context, item, text);
    } else if (looks_like_condition(word)) {
        item->kind = ITEM_CONDITION;
        item->condition = both_conditions(catalog, item->condition, parse_condition(catalog, item->line, text));
    } else if (read_prefixed(context, item, text, "op+", ITEM_OPCODE_OFFSET)) {
        item->value = expect_number(catalog->reader, item->line, slice_of(item->name));
    } else if (strchr(word, '=')) {
        item->kind = strstr(word, "==") ? ITEM_PIN : ITEM_ASSIGN;
        item->name = copy(context, take_until(&text, item->kind == ITEM_PIN ? "==" : "="));
        item->value = expect_number(catalog->reader, item->line, text);
    } else if (!strpbrk(word, ":/")) {
        read_plain_word(context, item, text);
    } else if (!read_prefixed(context, item, text, "no:", ITEM_NO) &&
               !read_prefixed(context, item, text, "with:", ITEM_WITH) &&
               !read_prefixed(context, item, text, "alias:", ITEM_ALIAS)) {
        read_slot(context, item, text);
    }
}

// word = ['['] body ('@' (CONDITION | FORM))* [']']
static void read_word(struct context *outer, const struct line *line, const char *word)
{
    struct catalog *catalog = outer->description->catalog;
    const bool opens = *word == '[';
    const bool closes = slice_ends_with(slice_of(word), "]");
    struct slice rest = {word + opens, strlen(word) - opens - closes};
    struct context context = *outer;
    context.in_brackets |= opens;
    outer->in_brackets = context.in_brackets && !closes;

    const struct slice body = take_until(&rest, "@");
    while (rest.data) {
        const char *limit = copy(&context, take_until(&rest, "@"));
        if (looks_like_condition(limit))
            context.condition =
                both_conditions(catalog, context.condition, parse_condition(catalog, line, slice_of(limit)));
        else if (expect_member(catalog, line, context.description->form_names, slice_of(limit)) >= 0)
            context.form = limit;
    }
    if (!context.in_brackets && expand_bundle(context, line, body))
        return;
    struct item item = {.line = line, .condition = context.condition, .form = context.form};
    read_body(&context, &item, body);
    *VECTOR_PUSH(catalog->reader->memory, context.items->all) = item;
}

void read_item(struct description *description, const struct line *line, const char *word, struct items *items)
{
    read_word(&(struct context){.description = description, .items = items}, line, word);
}

void read_items(struct description *description, const struct line *line, size_t first, struct items *items)
{
    struct context context = {.description = description, .items = items};
    for (size_t i = first; i < line->count; i++)
        read_word(&context, line, line->words[i]);
}
