#include "check/hazard_rules.h"

enum { LONGEST_NOP = 8 }; // Every generation honours this many wait states in one s_nop.

// The waits among an instruction's groups take effect before the instruction does.
#define WAIT_GROUPS (2 * GROUP(VS_DONE) - GROUP(VA_VDST))

_Static_assert(MOST_HAZARD_RULES <= UINT8_MAX, "a pending entry has a byte for its rule");

static struct hazard_rule timed_rule(const struct timed_hazard_row *row)
{
    return (struct hazard_rule){
        .first = {(uint64_t)row->first, (uint64_t)row->first_not, (uint32_t)row->first_roles},
        .second = {(uint64_t)row->second, (uint64_t)row->second_not, (uint32_t)row->second_roles},
        .counts = GROUP(ANY),
        .length = row->states,
        .only_passes = row->only,
        .adds_passes = row->passes == PASS_USE_ADDED,
        .is_timed = true,
        .name = row->name,
        .link = row->link,
        .cure = HAZARD_GROUP_ANY};
}

static struct hazard_rule lasting_rule(const struct lasting_hazard_row *row)
{
    const bool runs_out = row->length || row->passes == PASS_USE_ADDED;
    const uint64_t counts = row->cure == HAZARD_GROUP_ANY ? GROUP(ANY) : GROUP(VALU);
    return (struct hazard_rule){
        .first = {(uint64_t)row->first, (uint64_t)row->first_not, (uint32_t)row->first_roles},
        .second = {(uint64_t)row->second, (uint64_t)row->second_not, (uint32_t)row->second_roles},
        .ends = (uint64_t)row->ends,
        .across = (uint64_t)row->across,
        .outlasts = (uint64_t)row->outlasts,
        .read_by = (uint64_t)row->read_by,
        .counts = runs_out ? counts : 0,
        .length = runs_out ? row->length : 1,
        .adds_passes = row->passes == PASS_USE_ADDED,
        .name = row->name,
        .link = row->link,
        .cure = row->cure};
}

static void consider(struct hazard_rule rule, uint64_t groups, uint64_t wanted, struct hazard_rules *out)
{
    const uint64_t needed = rule.first.all | rule.second.all;
    if ((groups & needed) == needed && wanted >> rule.name & 1)
        out->items[out->count++] = rule;
}

void choose_hazard_rules(const struct target *target, uint64_t groups, uint64_t wanted, struct hazard_rules *out)
{
    *out = (struct hazard_rules){0};
    FOR_ROWS (timed_hazard, row)
        if (target_meets(target, row->when))
            consider(timed_rule(row), groups, wanted, out);
    FOR_ROWS (lasting_hazard, row)
        if (target_meets(target, row->when))
            consider(lasting_rule(row), groups, wanted, out);
    FOR_ROWS (hazard_primer, row)
        if (target_meets(target, row->when))
            out->primers[row->link - LINK_PRIMED] = row;
}

static bool takes_part(const struct party *party, uint64_t groups)
{
    return (groups & party->all) == party->all && !(groups & party->none);
}

const struct rule_parts *parts_of(struct hazard_rules *rules, uint64_t groups)
{
    struct rule_parts *parts = &rules->known_parts[groups * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_PARTS_BITS)];
    if (parts->groups == groups)
        return parts;
    parts->groups = groups;
    parts->start_count = 0;
    for (uint8_t i = 0; i < rules->count; i++) {
        const struct hazard_rule *rule = &rules->items[i];
        if (takes_part(&rule->first, groups))
            parts->starts[parts->start_count++] = i;
        parts->completes[i] = takes_part(&rule->second, groups) && !(groups & rule->ends & WAIT_GROUPS);
    }
    return parts;
}

void append_cure(struct buffer *out, const struct target *target, struct cure cure)
{
    for (unsigned left = cure.wait_states, part; left; left -= part) {
        part = left < LONGEST_NOP ? left : LONGEST_NOP;
        buffer_printf(out, "s_nop %u\n", part - 1);
    }
    bool has_fields = false;
    FOR_ROWS (hazard_cure, row) {
        if (!(cure.groups >> row->group & 1) || !target_meets(target, row->when))
            continue;
        if (*row->field && has_fields)
            out->size--;
        else
            buffer_append_text(out, row->text);
        has_fields = *row->field;
        buffer_printf(out, "%s%s%s\n", has_fields ? " " : "", row->field, has_fields ? "(0)" : "");
        for (unsigned i = 1; row->group == HAZARD_GROUP_VALU && i < cure.valu_count; i++)
            buffer_printf(out, "%s\n", row->text);
    }
}
