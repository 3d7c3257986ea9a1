#include "ir/address/steps.h"

void steps_init(struct steps *steps, struct tracer *tracer, size_t word_count)
{
    *steps = (struct steps){tracer, .key_bits = key_bits_for(4 * word_count)};
    steps->by_word = memory_zeroed(tracer->memory, word_count + ((size_t)1 << steps->key_bits), sizeof(uint32_t));
    steps->by_key = steps->by_word + word_count;
}

void steps_free(struct steps *steps)
{
    void *const blocks[] = {steps->list.items, steps->by_word, steps->fetched.items, steps->operands.items};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(steps->tracer->memory, blocks[i]);
}

static bool recall(struct steps *steps, size_t word, struct instruction_key key)
{
    const uint32_t known = steps->by_key[place_of_key(key, steps->key_bits)];
    const bool is_same = known && same_keys(steps->list.items[known - 1].key, key);
    if (is_same)
        steps->by_word[word] = known;
    return is_same;
}

static uint32_t keep_fetched(struct steps *steps)
{
    const struct tracer *tracer = steps->tracer;
    *VECTOR_PUSH(tracer->memory, steps->fetched) =
        (struct fetched){tracer->instruction, steps->operands.count, tracer->operand_count};
    for (size_t i = 0; i < tracer->operand_count; i++)
        *VECTOR_PUSH(tracer->memory, steps->operands) = tracer->operands[i];
    return (uint32_t)steps->fetched.count;
}

__attribute__((noinline)) static void add_step(struct steps *steps, size_t word, uint64_t offset)
{
    struct tracer *tracer = steps->tracer;
    if (!trace_fetch(tracer, offset))
        return;
    const struct instruction_key key = key_of_size(tracer->instruction.words, tracer->instruction.size);
    if (recall(steps, word, key))
        return;
    const uint32_t fetched = tracer->is_plain ? 0 : keep_fetched(steps);
    *VECTOR_PUSH(tracer->memory, steps->list) = (struct step){key, tracer->effect, fetched};
    steps->by_word[word] = (uint32_t)steps->list.count;
    if (has_key(&tracer->target, &tracer->instruction))
        steps->by_key[place_of_key(key, steps->key_bits)] = steps->by_word[word];
}

void find_step(struct steps *steps, size_t word)
{
    const struct function *function = steps->tracer->function;
    const uint64_t offset = function->start + 4 * word;
    if (function->limit - offset < LONGEST_KEY ||
        !recall(steps, word, likely_key(&steps->tracer->target, function->section->data + offset)))
        add_step(steps, word, offset);
}

void fetch_step(const struct steps *steps, const struct step *step, size_t word)
{
    struct tracer *tracer = steps->tracer;
    const struct fetched *fetched = &steps->fetched.items[step->fetched - 1];
    tracer->offset = tracer->function->start + 4 * word;
    tracer->instruction = fetched->instruction;
    tracer->operand_count = fetched->operand_count;
    for (size_t i = 0; i < fetched->operand_count; i++)
        tracer->operands[i] = steps->operands.items[fetched->first_operand + i];
}
