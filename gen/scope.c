#include "scope.h"

// What one form of one instruction is made from, in all generations together.
struct scope {
    struct description *description;
    const struct instruction_row *row;
    const struct family *family;
    const struct form_row *form;
    const struct items *lists[4];
};

struct lookup {
    struct suggestion name;
    bool suggests; // That takes time, so it waits until a name is known to be wrong.
    bool found;
};

static void offer(struct lookup *lookup, const char *name)
{
    if (slice_is(lookup->name.typed, name))
        lookup->found = true;
    else if (lookup->suggests)
        suggestion_offer(&lookup->name, slice_of(name));
}

static bool applies(const struct scope *scope, const struct item *item)
{
    return !item->form || same(item->form, scope->form->name);
}

// `kinds` has a bit for each enum item_kind.
static void offer_items(const struct scope *scope, unsigned kinds, struct lookup *lookup)
{
    for (size_t i = 0; i < COUNT_OF(scope->lists); i++)
        FOR_EACH (scope->lists[i]->all, item)
            if (kinds >> item->kind & 1 && applies(scope, item))
                offer(lookup, item->name);
}

static void offer_fields(const struct scope *scope, bool only_values, struct lookup *lookup)
{
    for (size_t i = 0; i < COUNT_OF(scope->lists); i++)
        FOR_EACH (scope->lists[i]->all, item)
            if (item->kind == ITEM_FORMAT && applies(scope, item))
                FOR_EACH (item->format->rows, field)
                    if (!only_values || field->role == ROLE_VALUE)
                        offer(lookup, field->name);
}

static void offer_forms(const struct scope *scope, bool only_extras, struct lookup *lookup)
{
    FOR_EACH (scope->family->forms, form)
        if (form->is_extra || !only_extras)
            offer(lookup, form->name);
}

static void offer_removable(const struct scope *scope, struct lookup *lookup)
{
    offer_items(scope,
                1U << ITEM_FORMAT | 1U << ITEM_OPERAND | 1U << ITEM_MODIFIER | 1U << ITEM_TRAIT | 1U << ITEM_RULE |
                    1U << ITEM_EXTENDS_INTEGERS,
                lookup);
    offer_forms(scope, false, lookup);
    offer_fields(scope, true, lookup);
    offer(lookup, "fake16");
    for (size_t i = 0; i < scope->description->catalog->generations->members.count; i++)
        offer(lookup, scope->row->in[i].name);
    FOR_EACH (scope->description->class_names, name)
        offer(lookup, *name);
    lookup->found |= find_classes(scope->description, lookup->name.typed) != 0;
}

// Returns what kind of thing the item should name.
static const char *look_up(const struct scope *scope, const struct item *item, struct lookup *lookup)
{
    switch (item->kind) {
    case ITEM_MODIFIER:
        offer_fields(scope, true, lookup);
        return "modifier";
    case ITEM_ASSIGN:
    case ITEM_PIN:
    case ITEM_PRESET:
        offer_fields(scope, false, lookup);
        return "field";
    case ITEM_QUALIFIERS:
        offer_items(scope, 1U << ITEM_OPERAND | 1U << ITEM_MODIFIER, lookup);
        offer(lookup, "op_sel"); // The true 16-bit syntax adds it unasked.
        return "operand or modifier";
    case ITEM_NO:
        offer_removable(scope, lookup);
        return "name";
    case ITEM_WITH:
        offer_forms(scope, true, lookup);
        return "extra form";
    default:
        lookup->found = true;
        return NULL;
    }
}

static void mark_if_meant(const struct scope *scope, const struct item *item)
{
    if ((*item->is_used && *item->is_origin_used) || !applies(scope, item))
        return;
    struct lookup lookup = {.name.typed = slice_of(item->name ? item->name : "")};
    look_up(scope, item, &lookup);
    if (lookup.found)
        *item->is_used = *item->is_origin_used = true;
}

// A format may have lost the field that an item names, or have it under a mistyped name.
static void suspect_formats(const struct scope *scope, struct suspects *suspects, struct suggestion *mistyped)
{
    for (size_t i = 0; i < COUNT_OF(scope->lists); i++) {
        FOR_EACH (scope->lists[i]->all, item) {
            if (item->kind != ITEM_FORMAT || is_suspect(suspects, item->format->line))
                continue;
            add_suspect(suspects, item->format->line);
            FOR_EACH (item->format->rows, field)
                offer_if_mistyped(scope->description->catalog->reader, mistyped, field->name);
        }
    }
}

static void report_if_idle(const struct scope *scope, const struct item *item)
{
    struct reader *reader = scope->description->catalog->reader;
    if ((*item->is_used && *item->is_origin_used) || !is_heard(reader))
        return;
    const struct line *line = *item->is_used ? item->origin : item->line;
    struct lookup form = {.name.typed = slice_of(item->form ? item->form : scope->form->name), .suggests = true};
    offer_forms(scope, false, &form);
    if (!form.found) {
        report_unknown(reader, line, "form", &form.name);
        return;
    }
    // Another form of the instruction may have the name that was meant.
    struct lookup lookup = {.name.typed = slice_of(item->name), .suggests = true};
    struct suggestion mistyped = {.typed = lookup.name.typed};
    struct suspects suspects = {.lines = {line}, .count = 1, .missing = item->name};
    const char *kind = NULL;
    FOR_EACH (scope->family->forms, each) {
        struct scope other = *scope;
        other.form = each;
        other.lists[3] = &each->items;
        kind = look_up(&other, item, &lookup);
        suspect_formats(&other, &suspects, &mistyped);
    }
    const bool is_elsewhere = item->kind != ITEM_NO && item->kind != ITEM_WITH &&
                              find_member(scope->description->formats.field_names, lookup.name.typed) >= 0;
    if (mistyped.best.size)
        report_unknown(reader, line, kind, &mistyped);
    else if (is_elsewhere)
        report_among(reader, &suspects, "no form of %s has the %s %s", scope->row->line->words[0], kind, item->name);
    else
        report_unknown(reader, line, kind, &lookup.name);
}

static void visit_family(struct scope *scope, void (*visit)(const struct scope *, const struct item *))
{
    scope->lists[0] = &scope->family->items;
    FOR_EACH (scope->family->forms, form) {
        scope->form = form;
        scope->lists[3] = &form->items;
        for (size_t i = 0; i < COUNT_OF(scope->lists); i++)
            FOR_EACH (scope->lists[i]->all, item)
                visit(scope, item);
    }
}

static void visit_items(struct description *description, void (*visit)(const struct scope *, const struct item *))
{
    struct catalog *catalog = description->catalog;
    FOR_EACH (description->instructions, row) {
        catalog->reader->victim = row->line;
        struct scope scope = {.description = description, .row = row, .lists = {NULL, row->group, &row->items}};
        for (size_t generation = 0; generation < catalog->generations->members.count; generation++) {
            if (row->in[generation].family && row->in[generation].family != scope.family) {
                scope.family = row->in[generation].family;
                visit_family(&scope, visit);
            }
        }
    }
    catalog->reader->victim = NULL;
}

void check_scopes(struct description *description)
{
    visit_items(description, mark_if_meant);
    visit_items(description, report_if_idle);
}
