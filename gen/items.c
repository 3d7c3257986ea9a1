// The words of families, forms, groups and rows.
#include "description.h"

enum { DEEPEST_BUNDLE = 8 };

// What a word gets from the words and bundles around it.
struct context {
    struct description *description;
    struct items *items;
    unsigned condition;
    const char *form;
    const struct line *origin;
    bool *is_origin_used;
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

void offer_classes(const struct description *description, struct suggestion *suggestion)
{
    FOR_EACH (description->class_names, name)
        suggestion_offer(suggestion, slice_of(*name));
}

uint32_t expect_classes(const struct description *description, const struct line *line, struct slice text)
{
    for (struct slice rest = text; rest.data;) {
        struct suggestion name = {.typed = take_until(&rest, "|")};
        if (!find_classes(description, name.typed)) {
            offer_classes(description, &name);
            report_unknown(description->catalog->reader, line, "class", &name);
        }
    }
    return find_classes(description, text);
}

static void read_word(struct context *outer, const struct line *line, size_t index);

static void read_words(struct context context, const struct line *line, size_t first)
{
    for (size_t i = first; i < line->count; i++)
        if (context.depth || !line->is_used[i])
            read_word(&context, line, i);
    if (context.in_brackets)
        report(context.description->catalog->reader, line, "the '[' is never closed");
}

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
        bundle->head.is_used[1] = true;
        read_words(context, &bundle->head, 2);
        FOR_EACH (bundle->rows, row)
            read_words(context, row, 0);
        return true;
    }
    return false;
}

static bool is_preset(const struct description *description, struct slice name)
{
    FOR_EACH (description->formats.all, format)
        FOR_EACH (format->rows, field)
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

static const struct {
    char name[16];
    enum form_flag flag;
} form_flags[] = {{"bare", FORM_BARE},
                  {"first_half", FORM_FIRST_HALF},
                  {"second_half", FORM_SECOND_HALF},
                  {"always_halves", FORM_ALWAYS_HALVES},
                  {"decode_only", FORM_DECODE_ONLY},
                  {"assemble_only", FORM_ASSEMBLE_ONLY}};

static bool read_form_flag(struct item *item)
{
    item->kind = ITEM_FORM_FLAG;
    for (size_t i = 0; i < COUNT_OF(form_flags); i++) {
        item->value = form_flags[i].flag;
        if (same(item->name, form_flags[i].name))
            return true;
    }
    return false;
}

static void report_unknown_word(const struct description *description, const struct item *item)
{
    struct reader *reader = description->catalog->reader;
    struct suggestion suggestion = {.typed = slice_of(item->name)};
    FOR_DECLARATIONS (reader, "bundle", bundle)
        if (bundle->head.count > 1)
            suggestion_offer(&suggestion, slice_of(bundle->head.words[1]));
    FOR_EACH (description->formats.all, format) {
        suggestion_offer(&suggestion, slice_of(format->name));
        FOR_EACH (format->rows, field)
            if (field->role == ROLE_PRESET)
                suggestion_offer(&suggestion, slice_of(field->name));
    }
    for (size_t i = 0; i < COUNT_OF(form_flags); i++)
        suggestion_offer(&suggestion, slice_of(form_flags[i].name));
    offer_members(description->traits, &suggestion);
    offer_members(description->rules, &suggestion);
    offer_members(description->instruction_classes, &suggestion);
    report_unknown(reader, item->line, "word", &suggestion);
}

static void read_plain_word(const struct context *context, struct item *item, struct slice shift)
{
    const struct description *description = context->description;
    const struct slice name = take_until(&shift, ">>");
    item->name = copy(context, name);
    item->format = find_format(&description->formats, name);
    if (item->format) {
        item->kind = ITEM_FORMAT;
        item->format->line->is_used[1] = true;
        item->value = shift.data ? expect_at_most(description->catalog->reader, item->line, shift, NO_BIT) : 0;
        if (item->value % 32)
            report(description->catalog->reader, item->line, "a format moves by whole 32-bit words");
    } else if (slice_is(name, "extends_integers")) {
        item->kind = ITEM_EXTENDS_INTEGERS;
    } else if (!read_member(item, ITEM_TRAIT, description->traits) &&
               !read_member(item, ITEM_RULE, description->rules) &&
               !read_member(item, ITEM_CLASS, description->instruction_classes) && !read_form_flag(item)) {
        item->kind = ITEM_PRESET;
        if (!is_preset(description, name))
            report_unknown_word(description, item);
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
    if (looks_like_condition(word)) {
        item->kind = ITEM_CONDITION;
        item->condition = both_conditions(catalog, item->condition, parse_condition(catalog, item->line, text));
    } else if (read_prefixed(context, item, text, "op+", ITEM_OPCODE_OFFSET)) {
        item->value = expect_at_most(catalog->reader, item->line, slice_of(item->name), UINT32_MAX);
    } else if (strchr(word, '=')) {
        item->kind = strstr(word, "==") ? ITEM_PIN : ITEM_ASSIGN;
        item->name = copy(context, take_until(&text, item->kind == ITEM_PIN ? "==" : "="));
        item->value = expect_at_most(catalog->reader, item->line, text, UINT32_MAX);
    } else if (!strpbrk(word, ":/")) {
        read_plain_word(context, item, text);
    } else if (!read_prefixed(context, item, text, "no:", ITEM_NO) &&
               !read_prefixed(context, item, text, "with:", ITEM_WITH) &&
               !read_prefixed(context, item, text, "does:", ITEM_DOES) &&
               !read_prefixed(context, item, text, "alias:", ITEM_ALIAS)) {
        read_slot(context, item, text);
    }
}

// A later line may restate an operand or a value, but the same line doing so has lost another name.
static void check_repeat(const struct context *context, const struct item *item)
{
    if (item->kind != ITEM_OPERAND && item->kind != ITEM_MODIFIER && item->kind != ITEM_ASSIGN)
        return;
    FOR_EACH (context->items->all, other)
        if (other->line == item->line && other->is_used != item->is_used && other->kind == item->kind &&
            other->condition == item->condition && !other->form && !item->form && same(other->name, item->name))
            report(context->description->catalog->reader, item->line, "the line has %s twice", item->name);
}

// word = ['['] body ('@' (CONDITION | FORM))* [']']
static void read_word(struct context *outer, const struct line *line, size_t index)
{
    struct catalog *catalog = outer->description->catalog;
    const char *word = line->words[index];
    const bool opens = *word == '[';
    const bool closes = slice_ends_with(slice_of(word), "]");
    struct slice rest = {word + opens, strlen(word) - opens - closes};
    struct context context = *outer;
    if (!context.depth) {
        context.origin = line;
        context.is_origin_used = &line->is_used[index];
    }
    if (opens ? context.in_brackets : closes && !context.in_brackets)
        report(catalog->reader, line, "the bracket of '%s' has no partner", word);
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
    struct item item = {.line = line,
                        .origin = context.origin,
                        .is_used = &line->is_used[index],
                        .is_origin_used = context.is_origin_used,
                        .condition = context.condition,
                        .form = context.form};
    if (context.in_brackets)
        read_slot(&context, &item, body);
    else
        read_body(&context, &item, body);
    check_repeat(&context, &item);
    *VECTOR_PUSH(catalog->reader->memory, context.items->all) = item;
}

void read_items(struct description *description, const struct line *line, size_t first, struct items *items)
{
    read_words((struct context){.description = description, .items = items}, line, first);
}
