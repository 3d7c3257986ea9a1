#include "driver/groups.h"

#include "base/name_map.h"

// A few hazards are each worth their own report.
enum { FEW_HAZARDS = 3 };

enum bond { BOND_RULE, BOND_CAUSE, BOND_LINES, BOND_COUNT };

// What the findings of a group have in common. It has no padding, since its bytes are the key of a map.
struct group_key {
    uintptr_t bond, kind;
    struct key_part {
        uintptr_t where, number;
    } parts[2];
};

struct group {
    size_t first;
    size_t count;
};

// The file and the line, whichever expansion it is met in.
static struct key_part line_of(const struct inspection *inspection, struct site site)
{
    struct diagnostic place = {0};
    if (origin_at(inspection, site.place))
        describe_site(inspection, site, &place);
    return (struct key_part){(uintptr_t)place.file, place.line};
}

// False if the finding can have no such bond.
static bool make_key(const struct inspection *inspection, const struct finding *finding, enum bond bond,
                     struct group_key *key)
{
    *key = (struct group_key){bond, finding->kind};
    if (bond == BOND_RULE) {
        key->parts[0].where = (uintptr_t)finding->rule;
    } else if (bond == BOND_CAUSE) {
        key->parts[0] = (struct key_part){(uintptr_t)finding->cause.place.section, finding->cause.place.offset};
    } else {
        key->parts[0] = line_of(inspection, finding->site);
        key->parts[1] = line_of(inspection, finding->cause);
    }
    return key->parts[0].where;
}

static struct group *group_with(struct memory *memory, struct name_map *groups, const struct group_key *key)
{
    struct name_entry *entry = name_map_enter(memory, groups, (struct slice){(const char *)key, sizeof *key});
    if (!entry->value) {
        entry->name.data = memcpy(MEMORY_NEW(memory, struct group_key), key, sizeof *key);
        entry->value = MEMORY_NEW(memory, struct group);
        ((struct group *)entry->value)->first = SIZE_MAX;
    }
    return entry->value;
}

const struct group_link *group_findings(const struct inspection *inspection)
{
    const struct findings *findings = &inspection->findings;
    struct group_link *links = MEMORY_ARRAY(findings->memory, struct group_link, findings->list.count);
    struct name_map groups = {0};
    struct group_key key;
    for (size_t i = 0; i < findings->list.count; i++)
        if (make_key(inspection, &findings->list.items[i], BOND_RULE, &key))
            group_with(findings->memory, &groups, &key)->count++;
    for (size_t i = 0; i < findings->list.count; i++) {
        size_t first = i;
        for (enum bond bond = 0; bond < BOND_COUNT && first == i; bond++) {
            if (!make_key(inspection, &findings->list.items[i], bond, &key))
                continue;
            struct group *group = group_with(findings->memory, &groups, &key);
            if (bond == BOND_RULE && group->count <= FEW_HAZARDS)
                continue;
            group->first = group->first == SIZE_MAX ? i : group->first;
            first = group->first == i ? i : links[group->first].first;
        }
        links[i].first = first;
        if (first != i)
            links[links[first].last].next = i;
        links[first].last = i;
        links[first].count++;
    }
    return links;
}
