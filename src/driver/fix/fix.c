// The rounds of fixes, and the search for those of a round that can be proved.
#include "driver/fix/parts.h"

#include "base/scratch.h"

#include <stdio.h>

enum { MOST_ROUNDS = 4, FEWEST_TRIALS = 24, MOST_TRIALS = 1000, BYTES_FOR_TRIALS = 16 << 20, LONGEST_ERROR = 200 };

struct round {
    struct inspection *inspection;
    struct source_file file;
    const struct assemble_options *options;
    struct original original;
    barrier_list barriers;
    struct insertion *insertions; // One for each finding that has a fix.
    size_t count;
    size_t proved; // How many of them, at the front, are made.
    size_t trials_left;
    struct offset_map map; // To the next round's code.
};

struct trial {
    struct round *round;
    size_t count;
    struct memory scratch;
    struct obstacle reason;
    char error[LONGEST_ERROR];
};

static void keep_first_error(void *context, const struct diagnostic *diagnostic)
{
    struct trial *trial = context;
    if (diagnostic->severity == SEVERITY_ERROR && !trial->error[0])
        (void)snprintf(trial->error, sizeof trial->error, "the source would no longer assemble: %s",
                       diagnostic->message);
}

static void run_trial(void *context)
{
    struct trial *trial = context;
    struct round *round = trial->round;
    struct memory *scratch = &trial->scratch;
    const struct source_file file = {
        round->file.name, insert_fixes(scratch, round->file.text, round->insertions, trial->count), .padded = true};
    struct assemble_options options = *round->options;
    options.printed = NULL;
    struct inspection fixed;
    struct offset_map map;
    inspection_init(&fixed, scratch, round->inspection->name, 0);
    if (!assemble_with_origins(&fixed, &file, &options, &(struct diagnostics){keep_first_error, trial, 0}))
        trial->reason.text = slice_copy(round->inspection->findings.memory, slice_of(trial->error));
    else if (map_offsets(scratch, &round->original, &fixed, round->insertions, trial->count, &map, &trial->reason))
        prove_same_targets(scratch, &round->original, &fixed, &map, &round->barriers, &trial->reason);
}

// Makes the first `count` insertions on trial. The result's text is NULL if they pass.
static struct obstacle try_insertions(struct round *round, size_t count)
{
    if (!round->trials_left)
        return (struct obstacle){.text = "too many of the fixes in this file fail their proof to try each"};
    round->trials_left--;
    struct trial trial = {.round = round, .count = count};
    with_scratch(round->inspection->findings.memory, &trial.scratch, run_trial, &trial);
    return trial.reason;
}

static void swap_insertions(struct insertion *a, struct insertion *b)
{
    const struct insertion kept = *a;
    *a = *b;
    *b = kept;
}

// Moves to the proved ones as many as it can of the insertions from `first` to `end`. `known` is why all of them
// together fail, or NULL if they have not been tried.
static void bisect(struct round *round, size_t first, size_t end, const struct obstacle *known)
{
    struct insertion *insertions = round->insertions;
    const size_t proved = round->proved;
    for (size_t i = first; i < end; i++)
        swap_insertions(&insertions[proved + i - first], &insertions[i]);
    const struct obstacle reason = known ? *known : try_insertions(round, proved + end - first);
    if (!reason.text) {
        round->proved += end - first;
        return;
    }
    for (size_t i = end; i-- > first;)
        swap_insertions(&insertions[proved + i - first], &insertions[i]);
    if (end - first == 1 || !round->trials_left) {
        for (size_t i = first; i < end; i++)
            insertions[i].obstacle = reason;
        return;
    }
    const size_t middle = first + (end - first) / 2;
    bisect(round, first, middle, NULL);
    bisect(round, middle, end, round->proved == proved + middle - first ? &reason : NULL);
}

// A number for where all the insertions are, which changes when a barrier moves or stops one.
static uint64_t sum_of_places(const struct round *round, size_t placed)
{
    uint64_t sum = placed;
    for (size_t i = 0; i < placed; i++)
        sum += round->insertions[i].place.offset;
    return sum;
}

static void choose_insertions(struct round *round)
{
    struct obstacle reason = {0};
    bar_opaque_code(&round->original, &round->barriers);
    for (uint64_t last_sum = 0;;) {
        const size_t placed = place_insertions(round->inspection, &round->barriers, round->insertions, round->count);
        const uint64_t sum = sum_of_places(round, placed);
        if (!placed)
            return;
        if (sum == last_sum || !round->trials_left) {
            bisect(round, 0, placed, &reason);
            return;
        }
        last_sum = sum;
        reason = try_insertions(round, placed);
        if (!reason.text) {
            round->proved = placed;
            return;
        }
    }
}

static void run_round(struct round *round, bool is_last)
{
    struct findings *findings = &round->inspection->findings;
    round->insertions = MEMORY_ARRAY(findings->memory, struct insertion, findings->list.count + 1);
    for (size_t i = 0; i < findings->list.count; i++)
        if (findings->list.items[i].fix)
            round->insertions[round->count++].finding = &findings->list.items[i];
    if (!round->count)
        return;
    // Each trial assembles the source, so a long one gets fewer.
    const uint64_t affordable =
        BYTES_FOR_TRIALS / (1 + round->file.text.size / 4 + code_size(&round->inspection->code.object));
    round->trials_left = affordable < FEWEST_TRIALS ? FEWEST_TRIALS
                         : affordable > MOST_TRIALS ? MOST_TRIALS
                                                    : affordable;
    study_original(round->inspection, &round->original);
    choose_insertions(round);
    for (; is_last && round->proved; round->proved--)
        round->insertions[round->proved - 1].obstacle.text = "other fixes have brought it to light; run --fix again";
}

// False if the text, which has passed its trial, gives another result now, as when an included file has changed.
static bool start_next_round(struct round *round, struct round *next)
{
    const struct findings *findings = &round->inspection->findings;
    struct obstacle reason;
    *next = (struct round){.inspection = MEMORY_NEW(findings->memory, struct inspection),
                           .file = {round->file.name,
                                    insert_fixes(findings->memory, round->file.text, round->insertions, round->proved),
                                    .padded = true},
                           .options = round->options};
    inspection_init(next->inspection, findings->memory, round->inspection->name, findings->wanted);
    next->inspection->findings.baseline = findings->baseline;
    if (inspect_source_again(next->inspection, &next->file, round->options) &&
        map_offsets(findings->memory, &round->original, next->inspection, round->insertions, round->proved, &round->map,
                    &reason))
        return true;
    for (size_t i = 0; i < round->proved; i++)
        round->insertions[i].obstacle.text = "the source does not assemble the same way twice";
    return false;
}

static struct place first_place(const struct round *rounds, size_t last, struct place place)
{
    while (place.section && last--)
        place = old_place(&rounds[last].map, place);
    return place;
}

static void move_site_back(const struct round *rounds, size_t last, struct site *site)
{
    site->place = first_place(rounds, last, site->place);
    site->symbol = site->symbol ? rounds->inspection->code.object.symbols.items[site->symbol->ordinal] : NULL;
}

static const char *describe_obstacle(struct inspection *inspection, const char *text, struct place culprit)
{
    struct diagnostic where = {0};
    struct buffer out = {.memory = inspection->findings.memory};
    if (culprit.section && function_at(&inspection->code, culprit))
        describe_site(inspection, (struct site){.place = culprit}, &where);
    buffer_append_text(&out, text);
    if (where.line)
        buffer_printf(&out, " at %s:%zu", where.file, where.line);
    else if (culprit.section)
        buffer_printf(&out, " at %.*s+0x%llx", SLICE_ARGS(culprit.section->name), (unsigned long long)culprit.offset);
    return buffer_text(&out);
}

// The user sees the first text, so what remains in the last is reported at its place there.
static void report_remaining(struct round *rounds, size_t last)
{
    struct findings *remaining = &rounds[last].inspection->findings;
    for (size_t i = 0; i < rounds[last].count; i++) {
        const struct insertion *insertion = &rounds[last].insertions[i];
        remaining->list.items[insertion->finding - remaining->list.items].obstacle = describe_obstacle(
            rounds->inspection, insertion->obstacle.text, first_place(rounds, last, insertion->obstacle.culprit));
    }
    for (size_t i = 0; i < remaining->list.count; i++) {
        move_site_back(rounds, last, &remaining->list.items[i].site);
        move_site_back(rounds, last, &remaining->list.items[i].cause);
    }
    rounds->inspection->findings.list = remaining->list;
}

void fix_source(struct inspection *inspection, const struct source_file *file, const struct assemble_options *options,
                struct buffer *out)
{
    struct round rounds[MOST_ROUNDS + 1] = {{.inspection = inspection, .file = *file, .options = options}};
    size_t last = 0;
    for (;; last++) {
        run_round(&rounds[last], last == MOST_ROUNDS);
        if (!rounds[last].proved || !start_next_round(&rounds[last], &rounds[last + 1]))
            break;
    }
    buffer_append_slice(out, rounds[last].file.text);
    report_remaining(rounds, last);
}
