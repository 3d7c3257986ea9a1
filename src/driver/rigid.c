#include "driver/rigid.h"

#include "ir/pc_sequence.h"

enum { SMALLEST_INSTRUCTION = 4 };

// `counts` holds differences until all spans are in. The span has the places before these steps.
static void add_span(const struct program *program, int32_t *counts, const struct step *first, const struct step *last)
{
    counts[first - program->steps.items]++;
    counts[last + 1 - program->steps.items]--;
}

// How far the relocation of a literal points past its symbol; 0 if it has none.
static int64_t excess_of(const struct code_object *code, const struct pc_sequence *sequence, size_t index)
{
    const uint64_t offset = sequence->literals[index].offset;
    const struct object_relocation *relocation = relocation_at(code, (struct place){sequence->base.section, offset});
    return relocation ? (int64_t)((uint64_t)relocation->addend - (offset - sequence->base.offset)) : 0;
}

// In `sym@rel32@lo+12`, the number counts the bytes from s_getpc. If it counts more than there are, the halves disagree
// or the address misses the start of a function: a wait has been taken out, and one can go back in.
static bool counts_too_much(const struct code_object *code, const struct pc_sequence *sequence)
{
    const int64_t excess = excess_of(code, sequence, 0);
    const struct destination destination = pc_sequence_destination(code, sequence);
    const struct function *function = function_at(code, destination.place);
    if (excess_of(code, sequence, sequence->literal_count - 1) > excess)
        return true;
    return excess >= SMALLEST_INSTRUCTION &&
           (destination.through_got ||
            (function && !function->is_data && destination.place.offset - function->start == SMALLEST_INSTRUCTION));
}

static void add_address_spans(const struct program *program, int32_t *counts, const struct step *getpc)
{
    const struct function *function = function_at(program->code, getpc->place);
    struct target target;
    struct instruction instruction;
    struct pc_sequence sequences[MOST_PC_SEQUENCES];
    function_target(program->code, function, &target);
    decode_instruction(&target, function->section->data + getpc->place.offset, getpc->size, &instruction);
    const size_t count = find_pc_sequences(&target, function, getpc->place.offset, &instruction, sequences);
    for (const struct pc_sequence *sequence = sequences; sequence < sequences + count; sequence++) {
        const struct step *last = step_around(program, (struct place){function->section, sequence->end - 1});
        if (last && !(sequence->literal_count && counts_too_much(program->code, sequence)))
            add_span(program, counts, getpc + 1, last);
    }
}

int32_t *count_rigid_spans(const struct inspection *inspection, bool counts_clauses)
{
    const struct program *program = &inspection->program;
    const struct step *const end = program->steps.items + program->steps.count;
    int32_t *counts = MEMORY_ARRAY(program->memory, int32_t, program->steps.count + 1);
    for (const struct step *step = program->steps.items; step < end; step++) {
        const struct origin *origin = origin_at(inspection, step->place);
        const struct step *target = NULL;
        if (origin && origin->stated_distance)
            target = step_around(program, (struct place){step->place.section, step->place.offset + step->size +
                                                                                  (uint64_t)origin->stated_distance});
        // A branch back would also skip what is put before its target.
        if (target)
            add_span(program, counts, target > step ? step + 1 : target, target > step ? target : step);
        if (step->clause_length && counts_clauses)
            add_span(program, counts, step + 1,
                     step->clause_length < end - step ? step + step->clause_length : end - 1);
        if (step->reads_pc)
            add_address_spans(program, counts, step);
    }
    for (size_t i = 1; i < program->steps.count; i++)
        counts[i] += counts[i - 1];
    return counts;
}
