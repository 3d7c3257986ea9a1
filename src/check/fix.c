// Puts the fixes of findings into the text of their source.
#include "check/inspection.h"

#include <stdlib.h>

// From s_getpc to the end of its sum, compilers put no more than this many instructions.
enum { ADDRESS_SEQUENCE_LENGTH = 6 };

struct insertion {
    const char *where;
    const struct finding *finding;
};

static bool adds_to_address(const struct program *program, const struct step *getpc, const struct step *step)
{
    const bool has_literal = step->groups & GROUP(SALU) && step->size > sizeof(uint32_t);
    FOR_USES (program, step, use)
        if (has_literal && getpc->use_count && use->roles & ROLE(READ) &&
            spans_overlap(use->registers, program->uses.items[getpc->first_use].registers))
            return true;
    return false;
}

// Counts, for each step, the spans of code around it whose length the source states as a number.
static int32_t *count_rigid_spans(const struct inspection *inspection)
{
    const struct program *program = &inspection->program;
    const struct step *steps = program->steps.items;
    int32_t *counts = MEMORY_ARRAY(program->memory, int32_t, program->steps.count + 1);
    for (size_t i = 0; i < program->steps.count; i++) {
        const struct origin *origin = origin_at(inspection, steps[i].place);
        const uint64_t after = steps[i].place.offset + steps[i].size;
        size_t other = i + steps[i].clause_length;
        if (origin && origin->stated_distance) {
            const struct step *target =
                step_around(program, (struct place){steps[i].place.section, after + (uint64_t)origin->stated_distance});
            other = target ? (size_t)(target - steps) : i;
        }
        for (size_t j = i + 1; steps[i].reads_pc && j < program->steps.count && j <= i + ADDRESS_SEQUENCE_LENGTH; j++)
            if (adds_to_address(program, &steps[i], &steps[j]))
                other = j;
        other = other < program->steps.count ? other : program->steps.count - 1;
        counts[other < i ? other : i + 1]++;
        counts[(other < i ? i : other) + 1]--;
    }
    for (size_t i = 1; i < program->steps.count; i++)
        counts[i] += counts[i - 1];
    return counts;
}

static const char *obstacle_to(const struct inspection *inspection, const struct origin *origin,
                               const int32_t *rigid_spans, struct place place)
{
    if (!origin)
        return "the instruction is written as data";
    if (location_parent(origin->location).source)
        return location_expansion(origin->location).size ? "the place is inside a macro or a loop"
                                                         : "the place is in an included file";
    if (rigid_spans[step_around(&inspection->program, place) - inspection->program.steps.items])
        return "a branch by a number, an s_clause or an address from s_getpc counts the instructions around the place";
    return NULL;
}

static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = left;
    const struct insertion *b = right;
    return a->where != b->where ? (a->where > b->where) - (a->where < b->where)
                                : (a->finding > b->finding) - (a->finding < b->finding);
}

// The fix takes the statement's place, after any label, and the statement goes on a new line with the line's indent.
static void append_fix(struct buffer *out, struct slice text, const struct insertion *insertion)
{
    const char *const end = text.data + text.size;
    const char *start = insertion->where;
    while (start > text.data && start[-1] != '\n' && start[-1] != '\r')
        start--;
    const struct slice indent = {start, strspn(start, " \t")};
    const char *line_end = insertion->where + strcspn(insertion->where, "\r\n");
    const char *newline = line_end < end ? (*line_end == '\n' ? "\n" : line_end[1] == '\n' ? "\r\n" : "\r") : "\n";
    for (const char *line = insertion->finding->fix, *after; (after = strchr(line, '\n')); line = after + 1)
        buffer_printf(out, "%.*s%s%.*s", (int)(after - line), line, newline, SLICE_ARGS(indent));
}

size_t fix_source(struct inspection *inspection, struct slice text, struct buffer *out)
{
    struct findings *findings = &inspection->findings;
    const int32_t *rigid_spans =
        findings->list.count && inspection->program.memory ? count_rigid_spans(inspection) : NULL;
    struct insertion *insertions = MEMORY_ARRAY(findings->memory, struct insertion, findings->list.count + 1);
    size_t count = 0;
    for (size_t i = 0; rigid_spans && i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        const struct origin *origin = origin_at(inspection, finding->site.place);
        if (finding->fix && !(finding->obstacle = obstacle_to(inspection, origin, rigid_spans, finding->site.place)))
            insertions[count++] = (struct insertion){origin->location.where, finding};
    }
    qsort(insertions, count, sizeof *insertions, compare_insertions);
    const char *copied = text.data;
    for (size_t i = 0; i < count; copied = insertions[i++].where) {
        buffer_append_slice(out, slice_between(copied, insertions[i].where));
        append_fix(out, text, &insertions[i]);
    }
    buffer_append_slice(out, slice_between(copied, text.data + text.size));
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        if (!findings->list.items[i].fix || findings->list.items[i].obstacle)
            findings->list.items[kept++] = findings->list.items[i];
    findings->list.count = kept;
    return count;
}
