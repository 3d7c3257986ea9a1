// A row's operation has the name that starts the row, unless the row says does:NAME.
#include "operations.h"

static const char *stated_operation(const struct instruction_row *row)
{
    FOR_EACH (row->items.all, item)
        if (item->kind == ITEM_DOES)
            return item->name;
    return NULL;
}

static bool has_name(const struct instruction_row *row, const char *name)
{
    for (size_t generation = 0; generation < MAX_GENERATIONS; generation++)
        if (row->in[generation].family && same(row->in[generation].name, name))
            return true;
    return false;
}

void name_operations(struct description *description)
{
    struct catalog *catalog = description->catalog;
    struct enumeration *operations = add_enumeration(catalog, "operation");
    operations->is_derived = true;
    add_member(catalog, NULL, operations, "none");
    FOR_EACH (description->instructions, row) {
        const char *stated = stated_operation(row);
        const char *name = stated ? stated : row->line->words[0];
        if ((!stated || has_name(row, stated)) && find_member(operations, slice_of(name)) < 0)
            add_member(catalog, row->line, operations, name);
    }
    FOR_EACH (description->instructions, row) {
        const char *stated = stated_operation(row);
        row->operation = expect_member(catalog, row->line, operations, slice_of(stated ? stated : row->line->words[0]));
    }
}
