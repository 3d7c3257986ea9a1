// The solver passes each instruction several times, and code repeats itself. A step is what trace_fetch() has found
// for an instruction, kept for all the words that hold it.
#ifndef WAVESMITH_IR_ADDRESS_STEPS_H
#define WAVESMITH_IR_ADDRESS_STEPS_H

#include "codec/key.h"
#include "ir/address/tracer.h"

struct step {
    struct instruction_key key;
    struct plain_effect effect;
    uint32_t fetched; // Its number among those, plus one; or 0 if it moves no value, and has only the effect.
};

struct fetched {
    struct instruction instruction;
    size_t first_operand, operand_count;
};

struct steps {
    struct tracer *tracer;
    VECTOR(struct step) list;
    uint32_t *by_word, *by_key; // Numbers of steps plus one, or 0.
    unsigned key_bits;
    VECTOR(struct fetched) fetched;
    VECTOR(struct operand) operands;
};

void steps_init(struct steps *steps, struct tracer *tracer, size_t word_count);
void steps_free(struct steps *steps);

// Sets `by_word`, unless there is no instruction.
void find_step(struct steps *steps, size_t word);

// NULL if there is no instruction. The result holds until the next call.
static inline const struct step *step_at(struct steps *steps, size_t word)
{
    if (!steps->by_word[word])
        find_step(steps, word);
    return steps->by_word[word] ? &steps->list.items[steps->by_word[word] - 1] : NULL;
}

// Gives the tracer the instruction of a step that is `fetched`.
void fetch_step(const struct steps *steps, const struct step *step, size_t word);

#endif
