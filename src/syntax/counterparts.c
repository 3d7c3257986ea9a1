// What a processor has in place of an instruction that it lacks.
#include "syntax/counterparts.h"

#include "codec/select.h"

enum { MOST_NAMED = 4 };

struct choice {
    struct slice lacking;
    const char *names[MOST_NAMED];
    size_t count;
    const char *nearest;
    int likeness;
};

// The size of the part of a name that starts here, up to the next underscore.
static size_t part_size(const char *name)
{
    return strcspn(name, "_");
}

// Counts the parts that the names share, less those left over. A part counts more in the same place, and there the more
// the earlier it comes.
static int likeness(const char *a, const char *b)
{
    int score = 0;
    for (int i = 0; *a; i++, a += part_size(a) + (a[part_size(a)] != 0)) {
        const char *part = b;
        int best = 0;
        for (int j = 0; *part; j++, part += part_size(part) + (part[part_size(part)] != 0))
            if (part_size(part) == part_size(a) && memcmp(part, a, part_size(a)) == 0)
                best = i == j ? 12 - i : best ? best : 3;
        score += best ? best : -1;
    }
    return score;
}

static void offer(struct choice *choice, const char *name)
{
    const int score = likeness(name, choice->lacking.data);
    if (choice->count < MOST_NAMED)
        choice->names[choice->count] = name;
    if (!choice->count++ || score > choice->likeness) {
        choice->nearest = name;
        choice->likeness = score;
    }
}

// With no selector, it takes the instructions that have the operation.
static struct choice choose(const struct target *target, const struct form *lacking, const struct selector *selector)
{
    struct choice choice = {.lacking = mnemonic_name(lacking->mnemonic)};
    for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++) {
        const struct form *form = first_form(target->processor->generation, mnemonic);
        if (form && form->mnemonic == mnemonic && exists_on(target, form) &&
            (selector ? selects_form(selector, form) : form_operation(form) == form_operation(lacking)))
            offer(&choice, mnemonic_name(mnemonic).data);
    }
    return choice;
}

static void describe_choice(const struct target *target, const struct choice *choice, bool is_list, struct message *out)
{
    message_add(out, "; in its place %s has ", target->processor->name);
    if (!is_list) {
        message_add(out, "%s%s", choice->count > MOST_NAMED ? "others, such as " : "", choice->nearest);
        return;
    }
    for (size_t i = 0; i < choice->count; i++)
        message_add(out, "%s%s", !i ? "" : i + 1 < choice->count ? ", " : " and ", choice->names[i]);
}

void describe_counterpart(const struct target *target, size_t mnemonic, struct message *out)
{
    const struct form *renamed = forms_by_any_name(target, mnemonic);
    if (renamed) {
        message_add(out, "; %s calls it %s", target->processor->name, mnemonic_name(renamed->mnemonic).data);
        return;
    }
    const struct form *lacking = NULL;
    for (unsigned generation = 0; generation < GENERATION_COUNT && !lacking; generation++)
        lacking = first_form(generation, mnemonic);
    FOR_ROWS (counterpart, row) {
        if (!selects_form(&row->lacking, lacking))
            continue;
        const struct choice choice = choose(target, lacking, &row->instead);
        if (choice.count) {
            describe_choice(target, &choice, row->names_all && choice.count <= MOST_NAMED, out);
            message_add(out, "%s%s", *row->advice ? ": " : "", row->advice);
            return;
        }
    }
    const struct choice choice = choose(target, lacking, NULL);
    if (choice.count)
        describe_choice(target, &choice, false, out);
}
