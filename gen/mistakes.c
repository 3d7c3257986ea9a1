#include "mistakes.h"

#include <ctype.h>
#include <stdio.h>

// Two rows with the same fault may be chance; this many point to what they share.
enum { LEAST_FOR_SHARED_BLAME = 3 };

struct finding {
    struct suspects suspects;
    const struct line *blamed; // NULL until decided.
    const char *message;
    VECTOR(const struct line *) victims;
    bool is_printed;
};

const struct line whole_description = {.file = "wavesmith-gen"};

bool is_suspect(const struct suspects *suspects, const struct line *line)
{
    for (size_t i = 0; i < suspects->count; i++)
        if (suspects->lines[i] == line)
            return true;
    return false;
}

void add_suspect(struct suspects *suspects, const struct line *line)
{
    if (suspects->count < MAX_SUSPECTS && !is_suspect(suspects, line))
        suspects->lines[suspects->count++] = line;
}

// The key must be the address of a pointer that outlives the map.
static struct slice key_of(const struct line *const *line)
{
    return (struct slice){(const char *)line, sizeof(void *)};
}

bool is_heard(const struct reader *reader)
{
    return !reader->only_counts && !(reader->victim && name_map_get(&reader->victims, key_of(&reader->victim)));
}

static struct finding *add_finding(struct reader *reader, const struct suspects *suspects, const char *message)
{
    struct finding *finding = MEMORY_NEW(reader->memory, struct finding);
    *finding = (struct finding){.suspects = *suspects, .message = message};
    *VECTOR_PUSH(reader->memory, reader->findings) = finding;
    if (reader->victim) {
        const struct line **victim = MEMORY_NEW(reader->memory, const struct line *);
        *victim = *VECTOR_PUSH(reader->memory, finding->victims) = reader->victim;
        *name_map_slot(reader->memory, &reader->victims, key_of(victim)) = finding;
    }
    return finding;
}

__attribute__((format(printf, 3, 0))) static void add_formatted(struct reader *reader, const struct suspects *suspects,
                                                                const char *format, va_list arguments)
{
    if (!is_heard(reader))
        return;
    struct buffer message = {.memory = reader->memory};
    buffer_vprintf(&message, format, arguments);
    add_finding(reader, suspects, buffer_text(&message));
}

void report(struct reader *reader, const struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(reader, &(struct suspects){.lines = {line}, .count = 1}, format, arguments);
    va_end(arguments);
}

void report_among(struct reader *reader, const struct suspects *suspects, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(reader, suspects, format, arguments);
    va_end(arguments);
}

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool mentions(const struct line *line, const char *name)
{
    for (size_t i = 0; i < line->count; i++)
        for (const char *p = strstr(line->words[i], name); p; p = strstr(p + 1, name))
            if ((p == line->words[i] || !is_name_char(p[-1])) && !is_name_char(p[strlen(name)]))
                return true;
    return false;
}

// The line that holds the name, if exactly one does.
static const struct line *only_mention(const struct reader *reader, struct slice name)
{
    const char *text = slice_copy(reader->memory, name);
    const struct line *found = NULL;
    FOR_EACH (reader->declarations, declaration) {
        for (size_t i = 0; name.size && i <= declaration->rows.count; i++) {
            const struct line *line = i ? &declaration->rows.items[i - 1] : &declaration->head;
            if (!mentions(line, text))
                continue;
            if (found)
                return NULL;
            found = line;
        }
    }
    return found;
}

static bool is_declaration_mistyped(const struct reader *reader, const struct suggestion *name)
{
    return name->typed.size && only_mention(reader, name->best) && !only_mention(reader, name->typed);
}

void offer_if_mistyped(const struct reader *reader, struct suggestion *name, const char *declared)
{
    struct suggestion trial = *name;
    suggestion_offer(&trial, slice_of(declared));
    if (trial.best.data != name->best.data && is_declaration_mistyped(reader, &trial))
        *name = trial;
}

static void report_name(struct reader *reader, const struct line *line, const char *kind, const struct suggestion *name,
                        bool may_blame_declaration)
{
    if (!is_heard(reader))
        return;
    struct suspects suspects = {.lines = {line}, .count = 1, .missing = slice_copy(reader->memory, name->typed)};
    struct buffer message = {.memory = reader->memory};
    const bool blames_declaration = may_blame_declaration && is_declaration_mistyped(reader, name);
    if (blames_declaration) {
        buffer_printf(&message, "nothing uses '%.*s', and %s:%u asks for %s '%.*s'", SLICE_ARGS(name->best), line->file,
                      line->number, kind, SLICE_ARGS(name->typed));
    } else {
        buffer_printf(&message, "unknown %s '%.*s'", kind, SLICE_ARGS(name->typed));
        if (name->best.size)
            buffer_printf(&message, "; did you mean '%.*s'?", SLICE_ARGS(name->best));
    }
    struct finding *finding = add_finding(reader, &suspects, buffer_text(&message));
    finding->blamed = blames_declaration ? only_mention(reader, name->best) : line;
}

void report_unknown(struct reader *reader, const struct line *line, const char *kind, const struct suggestion *name)
{
    report_name(reader, line, kind, name, true);
}

void report_misspelt(struct reader *reader, const struct line *line, const char *kind, const struct suggestion *name)
{
    report_name(reader, line, kind, name, false);
}

bool end_stage(struct reader *reader)
{
    reader->only_counts = reader->findings.count;
    return !reader->only_counts;
}

void count_dependence(struct reader *reader, const struct line *line)
{
    FOR_EACH (reader->findings, each) {
        struct finding *finding = *each;
        if (finding->suspects.lines[0] != line)
            continue;
        if (!finding->victims.count || finding->victims.items[finding->victims.count - 1] != reader->victim)
            *VECTOR_PUSH(reader->memory, finding->victims) = reader->victim;
        return;
    }
}

struct tally {
    const struct line *line;
    size_t findings;
    bool is_likely;
    struct suspects first_suspects; // Of those findings.
};

// The suspect that explains the most open findings, of those that enough different lines share. NULL if there is none.
static const struct line *find_shared_suspect(const struct reader *reader)
{
    struct name_map tallies = {0};
    VECTOR(struct tally *) in_order = {0};
    FOR_EACH (reader->findings, each) {
        const struct suspects *suspects = &(*each)->suspects;
        for (size_t i = 0; !(*each)->blamed && i < suspects->count; i++) {
            void **slot = name_map_slot(reader->memory, &tallies, key_of(&suspects->lines[i]));
            if (!*slot)
                *slot = *VECTOR_PUSH(reader->memory, in_order) = MEMORY_NEW(reader->memory, struct tally);
            struct tally *tally = *slot;
            tally->line = suspects->lines[i];
            tally->findings++;
            tally->is_likely |= !i || tally->line == suspects->rival;
            add_suspect(&tally->first_suspects, suspects->lines[0]);
        }
    }
    const struct tally *best = NULL;
    FOR_EACH (in_order, each) {
        const size_t least = (*each)->is_likely ? 2 : LEAST_FOR_SHARED_BLAME;
        if ((*each)->first_suspects.count >= least && (!best || (*each)->findings > best->findings))
            best = *each;
    }
    return best ? best->line : NULL;
}

static void assign_blame(struct reader *reader)
{
    for (const struct line *line; (line = find_shared_suspect(reader));)
        FOR_EACH (reader->findings, each)
            if (!(*each)->blamed && is_suspect(&(*each)->suspects, line))
                (*each)->blamed = line;
    FOR_EACH (reader->findings, each)
        if (!(*each)->blamed)
            (*each)->blamed = (*each)->suspects.lines[0];
}

static bool are_one_mistake(const struct finding *a, const struct finding *b)
{
    return a->blamed == b->blamed || same(a->message, b->message) ||
           (a->suspects.missing && b->suspects.missing && same(a->suspects.missing, b->suspects.missing));
}

// Marks the findings that are the same mistake as `first`, and counts their instructions.
static size_t merge_findings(struct reader *reader, struct finding *first)
{
    struct name_map victims = {0};
    VECTOR(struct finding *) merged = {0};
    *VECTOR_PUSH(reader->memory, merged) = first;
    first->is_printed = true;
    for (size_t i = 0; i < merged.count; i++) {
        const struct finding *known = merged.items[i];
        FOR_EACH (known->victims, victim)
            *name_map_slot(reader->memory, &victims, key_of(victim)) = first;
        FOR_EACH (reader->findings, each) {
            if (!(*each)->is_printed && are_one_mistake(*each, known)) {
                (*each)->is_printed = true;
                *VECTOR_PUSH(reader->memory, merged) = *each;
            }
        }
    }
    return victims.count;
}

void print_mistakes(struct reader *reader)
{
    assign_blame(reader);
    FOR_EACH (reader->findings, each) {
        struct finding *finding = *each;
        if (finding->is_printed)
            continue;
        const size_t count = merge_findings(reader, finding);
        (void)fputs(finding->blamed->file, stderr);
        if (finding->blamed->number)
            (void)fprintf(stderr, ":%u", finding->blamed->number);
        (void)fprintf(stderr, ": error: %s", finding->message);
        if (count)
            (void)fprintf(stderr, " (affects %zu instruction%s)", count, count == 1 ? "" : "s");
        (void)fputc('\n', stderr);
    }
}
