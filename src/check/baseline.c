#include "check/baseline.h"

#include "base/name_map.h"
#include "base/search.h"
#include "codec/operands.h"

#include <stdlib.h>
#include <xxhash.h>

// How many instructions on one side of a site are compared.
static const uint32_t reaches[] = {UINT32_MAX, 64, 16, 4, 1};
enum { REACHES = COUNT_OF(reaches) };

struct fingerprint {
    struct slice function;
    uint64_t identity;
    uint64_t before[REACHES], after[REACHES];
    unsigned shortfall;
};

struct baseline {
    struct fingerprint *prints;
    size_t count;
    struct name_map functions;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

static uint64_t mix_text(uint64_t hash, struct slice text)
{
    return XXH3_64bits_withSeed(text.data, text.size, hash);
}

// Distances and literals are left out, since they change when code moves or is linked.
static uint64_t hash_instruction(const struct target *target, const struct function *function, uint64_t *offset)
{
    struct instruction instruction;
    if (*offset >= function->end ||
        !decode_instruction(target, function->section->data + *offset, function->end - *offset, &instruction)) {
        *offset += sizeof(uint32_t);
        return 1;
    }
    *offset += instruction.size;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = instruction_operands(target, &instruction, operands);
    uint64_t hash = mix(0, instruction.form->mnemonic);
    for (const struct operand *operand = operands; operand < operands + count; operand++) {
        const bool has_value = operand->kind == OPERAND_CONSTANT || operand->kind == OPERAND_IMMEDIATE;
        hash = mix(hash ^ (has_value ? (uint64_t)operand->value : 0),
                   (uint64_t)operand->kind << 32 | (uint64_t)operand->count << 16 | operand->index);
    }
    return hash;
}

// The instructions of one function, with running hashes from which that of any range takes constant time.
struct sequence_item {
    uint64_t offset;
    uint64_t hash;  // Of all before it, as a polynomial ...
    uint64_t power; // ... and the base to the power of their number.
};

struct sequence {
    const struct code_object *code;
    const struct function *function;
    struct target target;
    VECTOR(struct sequence_item) items; // With one more for the end.
};

static void read_sequence(struct memory *memory, struct sequence *sequence, const struct function *function)
{
    static const uint64_t base = 0x9e3779b97f4a7c15;
    sequence->function = function;
    sequence->items.count = 0;
    function_target(sequence->code, function, &sequence->target);
    struct sequence_item item = {function->start, 0, 1};
    for (; item.offset < function->end; item.power *= base) {
        *VECTOR_PUSH(memory, sequence->items) = item;
        item.hash = item.hash * base + hash_instruction(&sequence->target, function, &item.offset);
    }
    *VECTOR_PUSH(memory, sequence->items) = item;
}

static uint64_t hash_range(const struct sequence *sequence, size_t first, size_t end)
{
    const struct sequence_item *items = sequence->items.items;
    return items[end].hash - items[first].hash * items[end - first].power;
}

static void describe_surroundings(const struct sequence *sequence, uint64_t offset, struct fingerprint *print)
{
    const size_t count = sequence->items.count - 1;
    const size_t at = PARTITION_POINT(count, i, sequence->items.items[i].offset < offset);
    for (size_t i = 0; i < REACHES; i++) {
        print->before[i] = hash_range(sequence, at > reaches[i] ? at - reaches[i] : 0, at);
        print->after[i] = hash_range(sequence, at, count - at > reaches[i] ? at + 1 + reaches[i] : count);
    }
}

static uint64_t hash_place(const struct sequence *sequence, struct place place)
{
    const struct function *function = function_at(sequence->code, place);
    return function ? hash_instruction(&sequence->target, function, &place.offset) : 0;
}

static struct slice name_of(const struct function *function)
{
    return function->symbol ? function->symbol->name : SLICE("");
}

static struct fingerprint *fingerprints_of(const struct code_object *code, const struct findings *findings)
{
    struct fingerprint *prints = MEMORY_ARRAY(findings->memory, struct fingerprint, findings->list.count);
    struct sequence sequence = {.code = code};
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        const struct function *function = function_at(code, finding->site.place);
        const uint64_t kind = mix(0, finding->kind);
        prints[i] = (struct fingerprint){function ? name_of(function) : SLICE(""), .shortfall = finding->shortfall};
        if (!function || finding->subject) {
            prints[i].identity =
                finding->subject ? mix(kind, finding->subject) : mix_text(kind, slice_of(finding->message));
            continue;
        }
        if (function != sequence.function)
            read_sequence(findings->memory, &sequence, function);
        prints[i].identity =
            mix(mix(kind, hash_place(&sequence, finding->site.place)), hash_place(&sequence, finding->cause.place));
        describe_surroundings(&sequence, finding->site.place.offset, &prints[i]);
    }
    memory_free(findings->memory, sequence.items.items);
    return prints;
}

static struct name_map function_names(struct memory *memory, const struct code_object *code)
{
    struct name_map names = {0};
    for (size_t i = 0; i < code->functions.count; i++)
        *name_map_slot(memory, &names, name_of(&code->functions.items[i])) = &code->functions.items[i];
    return names;
}

const struct baseline *make_baseline(const struct code_object *code, const struct findings *findings)
{
    struct baseline *baseline = MEMORY_NEW(findings->memory, struct baseline);
    *baseline = (struct baseline){fingerprints_of(code, findings), findings->list.count,
                                  function_names(findings->memory, code)};
    return baseline;
}

// A finding that has no partner yet.
struct candidate {
    const struct fingerprint *print;
    uint64_t identity, key;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

// A function that the other side lacks may have been renamed, so its name does not count.
static struct candidates candidates_of(struct memory *memory, const struct fingerprint *prints, size_t count,
                                       const struct name_map *other_functions)
{
    struct candidate *items = MEMORY_ARRAY(memory, struct candidate, count + 1);
    for (size_t i = 0; i < count; i++) {
        const bool is_shared = name_map_get(other_functions, prints[i].function);
        items[i] =
            (struct candidate){&prints[i], mix_text(prints[i].identity, is_shared ? prints[i].function : SLICE(""))};
    }
    return (struct candidates){items, count};
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->print > b->print) - (a->print < b->print);
}

enum { SIDE_BEFORE = 1, SIDE_AFTER = 2 };

static void sort_by_surroundings(struct candidates *candidates, size_t reach, unsigned sides)
{
    for (struct candidate *each = candidates->items; each < candidates->items + candidates->count; each++)
        each->key = mix(mix(each->identity, sides & SIDE_BEFORE ? each->print->before[reach] : 0),
                        sides & SIDE_AFTER ? each->print->after[reach] : 0);
    qsort(candidates->items, candidates->count, sizeof *candidates->items, compare_candidates);
}

// Takes the pairs out of both lists. A hazard that has grown worse has no partner.
static void pair_off(struct candidates *old, struct candidates *new, size_t reach, unsigned sides)
{
    if (!old->count || !new->count)
        return;
    sort_by_surroundings(old, reach, sides);
    sort_by_surroundings(new, reach, sides);
    size_t next = 0;
    size_t old_kept = 0;
    size_t new_kept = 0;
    for (size_t i = 0; i < new->count; i++) {
        while (next < old->count && old->items[next].key < new->items[i].key)
            old->items[old_kept++] = old->items[next++];
        if (next < old->count && old->items[next].key == new->items[i].key &&
            old->items[next].print->shortfall >= new->items[i].print->shortfall)
            next++;
        else
            new->items[new_kept++] = new->items[i];
    }
    while (next < old->count)
        old->items[old_kept++] = old->items[next++];
    old->count = old_kept;
    new->count = new_kept;
}

void drop_old_findings(const struct code_object *code, struct findings *findings)
{
    const struct baseline *baseline = findings->baseline;
    if (!baseline || !findings->list.count)
        return;
    struct memory *memory = findings->memory;
    const struct fingerprint *prints = fingerprints_of(code, findings);
    const struct name_map functions = function_names(memory, code);
    struct candidates old = candidates_of(memory, baseline->prints, baseline->count, &functions);
    struct candidates new = candidates_of(memory, prints, findings->list.count, &baseline->functions);
    for (size_t reach = 0; reach < REACHES; reach++)
        for (unsigned sides = SIDE_BEFORE | SIDE_AFTER; sides; sides--)
            pair_off(&old, &new, reach, sides);
    pair_off(&old, &new, 0, 0);

    bool *is_new = MEMORY_ARRAY(memory, bool, findings->list.count);
    for (size_t i = 0; i < new.count; i++)
        is_new[new.items[i].print - prints] = true;
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        if (is_new[i])
            findings->list.items[kept++] = findings->list.items[i];
    findings->list.count = kept;
}
