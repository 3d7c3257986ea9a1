// Finds a function that adds to its return address, and so counts the bytes after calls that it cannot see.
#include "ir/address/tracer.h"

// Where a register's value comes from, going down the function line by line.
enum source { FROM_CALLER, FROM_CALLER_PLUS, FROM_PC, FROM_ELSEWHERE };

static enum source source_of(const uint8_t sources[TRACED_REGISTERS], const struct operand *operand)
{
    const int traced = traced_register(operand, 0);
    return traced == NOT_TRACED ? FROM_ELSEWHERE : sources[traced];
}

static enum source source_of_result(const struct tracer *tracer, const uint8_t sources[TRACED_REGISTERS])
{
    const enum meaning meaning = meaning_of(&tracer->instruction);
    unsigned read = 0;
    for (size_t i = 0; i < tracer->operand_count; i++)
        if (tracer->operands[i].flags & OPERAND_READ)
            read |= 1U << source_of(sources, &tracer->operands[i]);
    const bool is_sum = meaning == MEANS_ADD || meaning == MEANS_SUBTRACT;
    if (meaning == MEANS_PC || (is_sum && read & 1U << FROM_PC))
        return FROM_PC;
    if (is_sum && read & (1U << FROM_CALLER | 1U << FROM_CALLER_PLUS))
        return FROM_CALLER_PLUS;
    return meaning == MEANS_MOVE && read ? (enum source)__builtin_ctz(read) : FROM_ELSEWHERE;
}

static void note_results(const struct tracer *tracer, uint8_t sources[TRACED_REGISTERS])
{
    if (tracer->is_plain) {
        for (size_t word = 0; word < 2; word++)
            FOR_BITS (tracer->effect.writes[word], bit)
                sources[64 * word + bit] = FROM_ELSEWHERE;
        return;
    }
    const enum source source = source_of_result(tracer, sources);
    for (const struct operand *each = tracer->operands; each < tracer->operands + tracer->operand_count; each++)
        for (unsigned half = 0; each->flags & OPERAND_WRITTEN && half < each->count; half++)
            if (traced_register(each, half) != NOT_TRACED)
                sources[traced_register(each, half)] = (uint8_t)source;
}

// Any function may be the caller.
static void add_callers(const struct tracer *tracer, struct addresses *out)
{
    const struct code_object *code = tracer->code;
    if (out->has_moved_return)
        return;
    out->has_moved_return = true;
    for (const struct function *each = code->functions.items; each < code->functions.items + code->functions.count;
         each++) {
        const struct place start = {each->section, each->start};
        if (!each->is_data && (each == code->functions.items || each[-1].section != each->section || each[-1].is_data))
            *VECTOR_PUSH(tracer->memory, out->opaque_spans) =
                (struct opaque_span){current_place(tracer), start, start, each->section->size};
    }
}

void find_moved_return(struct tracer *tracer, struct addresses *out)
{
    uint8_t sources[TRACED_REGISTERS] = {FROM_CALLER};
    for (uint64_t at = tracer->function->start; at < tracer->function->limit;) {
        if (!trace_fetch(tracer, at)) {
            at += 4;
            continue;
        }
        if (meaning_of(&tracer->instruction) == MEANS_JUMP &&
            source_of(sources, &tracer->operands[0]) == FROM_CALLER_PLUS) {
            add_callers(tracer, out);
            return;
        }
        note_results(tracer, sources);
        at += tracer->instruction.size;
    }
}
