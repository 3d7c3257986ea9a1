#include "driver/rigid.h"

#include "ir/pc_sequence.h"

enum { SMALLEST_INSTRUCTION = 4 };

// `counts` holds differences until all spans are in. The span has the places before these instructions.
static void add_span(const struct ir_program *program, int32_t *counts, const struct ir_instruction *first,
                     const struct ir_instruction *last)
{
    counts[first - program->instructions.items]++;
    counts[last + 1 - program->instructions.items]--;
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

static void add_address_spans(const struct ir_program *program, int32_t *counts, const struct ir_instruction *getpc)
{
    const struct function *function = function_at(program->code, getpc->place);
    struct target target;
    struct instruction instruction;
    struct pc_sequence sequences[MOST_PC_SEQUENCES];
    function_target(program->code, function, &target);
    decode_instruction(&target, function->section->data + getpc->place.offset, getpc->code.size, &instruction);
    const size_t count = find_pc_sequences(&target, function, getpc->place.offset, &instruction, sequences);
    for (const struct pc_sequence *sequence = sequences; sequence < sequences + count; sequence++) {
        const struct ir_instruction *last =
            ir_instruction_around(program, (struct place){function->section, sequence->end - 1});
        if (last && !(sequence->literal_count && counts_too_much(program->code, sequence)))
            add_span(program, counts, getpc + 1, last);
    }
}

int32_t *count_rigid_spans(const struct inspection *inspection, bool counts_clauses)
{
    const struct ir_program *program = &inspection->program;
    const struct ir_instruction *const end = program->instructions.items + program->instructions.count;
    int32_t *counts = MEMORY_ARRAY(program->memory, int32_t, program->instructions.count + 1);
    for (const struct ir_instruction *instruction = program->instructions.items; instruction < end; instruction++) {
        const struct origin *origin = origin_at(inspection, instruction->place);
        const struct ir_instruction *target = NULL;
        if (origin && origin->stated_distance)
            target = ir_instruction_around(
                program, (struct place){instruction->place.section, instruction->place.offset + instruction->code.size +
                                                                        (uint64_t)origin->stated_distance});
        // A branch back would also skip what is put before its target.
        if (target)
            add_span(program, counts, target > instruction ? instruction + 1 : target,
                     target > instruction ? target : instruction);
        if (ir_clause_length(program, instruction) && counts_clauses)
            add_span(program, counts, instruction + 1,
                     ir_clause_length(program, instruction) < end - instruction
                         ? instruction + ir_clause_length(program, instruction)
                         : end - 1);
        if (ir_has_trait(instruction, TRAIT_READS_PC))
            add_address_spans(program, counts, instruction);
    }
    for (size_t i = 1; i < program->instructions.count; i++)
        counts[i] += counts[i - 1];
    return counts;
}
