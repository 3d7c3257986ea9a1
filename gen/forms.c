#include "forms.h"

#include "draft.h"

enum { MAX_SPLITS = 4 };

size_t pool_add(struct memory *memory, struct pool *pool, const void *value, size_t size)
{
    const size_t *known = name_map_get(&pool->index, (struct slice){value, size});
    if (known)
        return *known;
    const void *copy = memcpy(memory_alloc(memory, size, 1), value, size);
    size_t *number = MEMORY_NEW(memory, size_t);
    *number = pool->values.count;
    *name_map_slot(memory, &pool->index, (struct slice){copy, size}) = number;
    *VECTOR_PUSH(memory, pool->values) = copy;
    return *number;
}

// One form row of one instruction in one generation. Its items may depend on features; it then splits into a form for
// each choice of them.
struct job {
    struct forms *forms;
    struct catalog *catalog;
    const struct instruction_row *row;
    const struct form_row *form_row;
    int generation;
    const struct item *items[MAX_DRAFT_ITEMS];
    int conditions[MAX_DRAFT_ITEMS]; // Each item's, within the generation.
    size_t item_count;
    unsigned condition;
    size_t splits[MAX_SPLITS];
    size_t split_count;
};

static void split_on(struct job *job, const struct line *line, size_t feature)
{
    for (size_t i = 0; i < job->split_count; i++)
        if (job->splits[i] == feature)
            return;
    if (job->split_count < MAX_SPLITS)
        job->splits[job->split_count++] = feature;
    else
        report(job->catalog->reader, line, "a form can depend on at most %d features", MAX_SPLITS);
}

static void count_features(const struct job *job, unsigned condition)
{
    const struct catalog *catalog = job->catalog;
    FOR_EACH (catalog->conditions.items[condition].terms, term)
        for (size_t feature = 0; feature < catalog->features->members.count; feature++)
            if (has_feature(&term->required, feature) || has_feature(&term->forbidden, feature))
                count_dependence(catalog->reader, catalog->feature_lines[feature]);
}

static void gather(struct job *job, const struct items *items)
{
    FOR_EACH (items->all, item) {
        if (item->form && !same(item->form, job->form_row->name))
            continue;
        if (item->condition && job->catalog->reader->only_counts)
            count_features(job, item->condition);
        if (item->kind == ITEM_CONDITION) {
            job->condition = both_conditions(job->catalog, job->condition, item->condition);
            continue;
        }
        const int condition = condition_within(job->catalog, item->condition, job->generation);
        if (condition < 0)
            continue;
        if (job->item_count == MAX_DRAFT_ITEMS) {
            report(job->catalog->reader, item->line, "a form has room for %d items", MAX_DRAFT_ITEMS);
            return;
        }
        job->conditions[job->item_count] = condition;
        job->items[job->item_count++] = item;
        FOR_EACH (job->catalog->conditions.items[condition].terms, term)
            for (size_t feature = 0; condition && feature < job->catalog->features->members.count; feature++)
                if (has_feature(&term->required, feature) || has_feature(&term->forbidden, feature))
                    split_on(job, item->line, feature);
    }
}

static struct mnemonic *mnemonic_named(struct forms *forms, const struct line *line, const char *name)
{
    struct reader *reader = forms->description->catalog->reader;
    void **slot = name_map_slot(reader->memory, &forms->mnemonic_index, slice_of(name));
    if (!*slot) {
        struct mnemonic *mnemonic = MEMORY_NEW(reader->memory, struct mnemonic);
        *mnemonic = (struct mnemonic){.name = name, .number = forms->mnemonics.count};
        *slot = *VECTOR_PUSH(reader->memory, forms->mnemonics) = mnemonic;
        if (strlen(name) >= NAME_PADDING)
            report(reader, line, "a mnemonic has at most %d characters", NAME_PADDING - 1);
        if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
            report(reader, line, "'%s' is no mnemonic: it takes small letters, digits and underscores", name);
    }
    return *slot;
}

static size_t share_layout(struct forms *forms, struct draft *draft)
{
    struct memory *memory = forms->description->catalog->reader->memory;
    const size_t count = (size_t)draft->layout.operand_count + draft->layout.modifier_count;
    struct {
        uint32_t start;
        uint16_t numbers[MAX_OPERANDS + MAX_MODIFIERS];
    } list = {(uint32_t)forms->layout_slots.count, {0}};
    for (size_t i = 0; i < count; i++)
        list.numbers[i] = (uint16_t)pool_add(memory, &forms->slots, &draft->slots[i], sizeof(struct slot));
    const struct slice key = {(const char *)list.numbers, count * sizeof *list.numbers};
    const uint32_t *start = name_map_get(&forms->slot_lists.index, key);
    if (!start) {
        uint32_t *kept = memcpy(memory_alloc(memory, sizeof list, 1), &list, sizeof list);
        start = *name_map_slot(memory, &forms->slot_lists.index, (struct slice){(char *)(kept + 1), key.size}) = kept;
        for (size_t i = 0; i < count; i++)
            *VECTOR_PUSH(memory, forms->layout_slots) = list.numbers[i];
    }
    draft->layout.slots = (uint16_t)*start;
    draft->layout.filler = (uint8_t)pool_add(memory, &forms->fillers, &draft->filler, sizeof draft->filler);
    return pool_add(memory, &forms->layouts, &draft->layout, sizeof draft->layout);
}

static bool is_wanted(const struct draft *draft)
{
    bool wanted = !draft->form_row->is_extra;
    FOR_ITEMS (draft, ITEM_WITH, item)
        wanted |= same(item->name, draft->form_row->name);
    FOR_ITEMS (draft, ITEM_FORMAT, item)
        wanted = wanted && !is_removed(draft, item->name);
    return wanted && !is_removed(draft, draft->form_row->name);
}

static void keep(const struct job *job, struct draft *draft, int condition)
{
    struct forms *forms = job->forms;
    const struct description *description = forms->description;
    struct memory *memory = job->catalog->reader->memory;
    const struct presence *presence = &job->row->in[job->generation];
    struct made_form made = {.form = draft->form,
                             .row = job->row,
                             .form_row = job->form_row,
                             .makers = draft->makers,
                             .generation = job->generation};
    made.form.layout = (uint16_t)share_layout(forms, draft);
    made.layout = forms->layouts.values.items[made.form.layout];
    made.form.mnemonic = (uint16_t)mnemonic_named(forms, job->row->line, presence->name)->number;
    draft->behaviour.family = (uint8_t)find_member(description->family_names, slice_of(presence->family->name));
    made.form.behaviour =
        pool_add(memory, &forms->behaviours, &draft->behaviour, sizeof draft->behaviour) % (1U << BEHAVIOUR_BITS);
    made.form.condition = (unsigned)condition % (1U << CONDITION_BITS);
    made.form.suffix = job->form_row->suffix & 7U;
    made.is_extended = job->form_row->suffix >= SUFFIX_SDWA && draft->layout.operand_count;
    *VECTOR_PUSH(memory, forms->all) = made;
}

// Returns whether the form depends on the 16-bit syntax.
static bool make_choice(const struct job *job, unsigned choice, int true16_feature, bool true16)
{
    struct term term = job->catalog->conditions.items[0].terms.items[0];
    for (size_t i = 0; i < job->split_count; i++)
        set_feature(choice >> i & 1 ? &term.required : &term.forbidden, job->splits[i], true);
    const unsigned whole = both_conditions(job->catalog, job->condition, condition_of_term(job->catalog, &term));
    const int condition = condition_within(job->catalog, whole, job->generation);
    if (condition < 0)
        return false;

    struct draft draft;
    memset(&draft, 0, sizeof draft);
    draft.description = job->forms->description;
    draft.row = job->row;
    draft.form_row = job->form_row;
    draft.generation = job->generation;
    draft.has_true16_mode = true16_feature >= 0;
    draft.true16 = true16;
    for (size_t i = 0; i < job->item_count; i++)
        if (condition_holds(job->catalog, (unsigned)job->conditions[i], job->generation, &term.required))
            draft.items[draft.item_count++] = job->items[i];
    if (!is_wanted(&draft))
        return false;
    if (job->catalog->reader->only_counts) {
        count_draft(&draft);
        return false;
    }
    if (!is_heard(job->catalog->reader))
        return false;
    build_draft(&draft);
    if (draft.has_halves)
        draft.form.flags |= true16 ? FORM_TRUE16 : FORM_FAKE16;
    if (!draft.has_halves || true16 || !is_removed(&draft, "fake16"))
        keep(job, &draft, condition);
    return draft.has_halves;
}

static void make_form(struct forms *forms, const struct instruction_row *row, const struct form_row *form_row,
                      int generation)
{
    struct job job = {.forms = forms,
                      .catalog = forms->description->catalog,
                      .row = row,
                      .form_row = form_row,
                      .generation = generation};
    gather(&job, &row->in[generation].family->items);
    gather(&job, row->group);
    gather(&job, &row->items);
    gather(&job, &form_row->items);
    const int true16_feature = find_member(job.catalog->features, SLICE("true16"));
    for (unsigned choice = 0; choice < 1U << job.split_count; choice++)
        if (make_choice(&job, choice, true16_feature, false))
            make_choice(&job, choice, true16_feature, true);
}

static bool says(struct catalog *catalog, const struct items *items, enum item_kind kind, const char *name,
                 int generation)
{
    FOR_EACH (items->all, item)
        if (item->kind == kind && same(item->name, name) && condition_within(catalog, item->condition, generation) >= 0)
            return true;
    return false;
}

static void give_name(struct forms *forms, const struct instruction_row *row, const char *name, int generation,
                      size_t first)
{
    struct catalog *catalog = forms->description->catalog;
    size_t *known = &mnemonic_named(forms, row->line, name)->first_form[generation];
    if (*known && *known != first)
        report(catalog->reader, row->line, "%s already names the instruction at %s:%u on %s", name,
               forms->all.items[*known].row->line->file, forms->all.items[*known].row->line->number,
               catalog->generations->members.items[generation]);
    *known = first;
}

// An alias with @FORM leaves out the forms before that one.
static size_t first_form_named(const struct forms *forms, size_t first, const char *name)
{
    while (name && first + 1 < forms->all.count && !same(forms->all.items[first].form_row->name, name))
        first++;
    return first;
}

// An instruction answers to its name, to its older names unless the row drops them, and to its aliases.
static void give_names(struct forms *forms, const struct instruction_row *row, int generation, size_t first)
{
    struct catalog *catalog = forms->description->catalog;
    give_name(forms, row, row->in[generation].name, generation, first);
    for (int older = catalog->parents[generation]; older >= 0; older = catalog->parents[older])
        if (!says(catalog, &row->items, ITEM_NO, row->in[older].name, generation))
            give_name(forms, row, row->in[older].name, generation, first);
    FOR_EACH (row->items.all, item)
        if (item->kind == ITEM_ALIAS && condition_within(catalog, item->condition, generation) >= 0)
            give_name(forms, row, item->name, generation, first_form_named(forms, first, item->form));
}

// _e32 and _e64 are printed only where they tell two forms apart, and no suffix is printed without operands.
static void mark_bare_forms(struct made_form *first, const struct made_form *end)
{
    unsigned suffixes = 0;
    for (const struct made_form *made = first; made < end; made++)
        suffixes |= 1U << made->form.suffix;
    const unsigned both = 1U << SUFFIX_E32 | 1U << SUFFIX_E64;
    for (struct made_form *made = first; made < end; made++)
        if (!made->layout->operand_count || (both >> made->form.suffix & 1 && (suffixes & both) != both))
            made->form.flags |= FORM_BARE;
}

// Numbers the forms from `first` on, which are one instruction's. An earlier generation may have had the same ones.
static void number_forms(struct forms *forms, size_t first)
{
    struct memory *memory = forms->description->catalog->reader->memory;
    struct buffer key = {.memory = memory};
    buffer_printf(&key, "%td:", forms->all.items[first].row - forms->description->instructions.items);
    for (size_t i = first; i < forms->all.count; i++)
        buffer_append(&key, &forms->all.items[i].form, sizeof(struct form));
    void **known = name_map_slot(memory, &forms->known_runs, (struct slice){key.data, key.size});
    if (!*known) {
        *known = memcpy(MEMORY_NEW(memory, size_t), &forms->distinct.count, sizeof(size_t));
        for (size_t i = first; i < forms->all.count; i++)
            *VECTOR_PUSH(memory, forms->distinct) = i;
    }
    for (size_t i = first; i < forms->all.count; i++)
        forms->all.items[i].number = *(const size_t *)*known + i - first;
}

static void make_instruction(struct forms *forms, const struct instruction_row *row, int generation)
{
    const size_t first = forms->all.count;
    FOR_EACH (row->in[generation].family->forms, form_row)
        make_form(forms, row, form_row, generation);
    if (forms->all.count == first)
        return;
    forms->all.items[forms->all.count - 1].form.flags |= FORM_LAST;
    mark_bare_forms(&forms->all.items[first], &forms->all.items[forms->all.count]);
    number_forms(forms, first);
    give_names(forms, row, generation, first);
}

void make_forms(struct forms *forms, struct description *description)
{
    struct reader *reader = description->catalog->reader;
    *forms = (struct forms){.description = description};
    *VECTOR_PUSH(reader->memory, forms->all) = (struct made_form){.generation = -1};
    *VECTOR_PUSH(reader->memory, forms->distinct) = 0;
    for (int generation = 0; generation < (int)description->catalog->generations->members.count; generation++) {
        FOR_EACH (description->instructions, row) {
            reader->victim = row->line;
            if (row->in[generation].family)
                make_instruction(forms, row, generation);
        }
    }
    reader->victim = NULL;
}
