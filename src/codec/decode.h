// The decoder's fast path, for loops that inline it. Anything else calls decode_instruction().
#ifndef WAVESMITH_CODEC_DECODE_H
#define WAVESMITH_CODEC_DECODE_H

#include "base/bytes16.h"
#include "codec/plans.h"

static inline bool has_fixed_bits(const struct instruction *instruction, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    return !(((load64(instruction->words) & load64(layout->mask)) ^ load64(layout->value) ^ form->opcode) |
             ((load64(instruction->words + 2) & load64(layout->mask + 2)) ^ load64(layout->value + 2)));
}

// Copies as many words as the instruction has, and clears the others. `bytes` has room for the longest.
static inline void take_words(struct instruction *instruction, const void *bytes)
{
    static const uint32_t edge[2 * INSTRUCTION_MAX_WORDS] = {~0U, ~0U, ~0U, ~0U, ~0U};
    const uint32_t *keep = edge + INSTRUCTION_MAX_WORDS - instruction->size / 4;
    const unsigned_bytes16 head = load_bytes16(bytes) & load_bytes16((const char *)keep);
    instruction->words[4] = load32((const char *)bytes + sizeof head) & keep[4];
    memcpy(instruction->words, &head, sizeof head);
}

// Which operands come next is hard to predict, so the plan checks them all without a branch. False if it has doubts.
__attribute__((always_inline)) static inline bool are_valid_codes(const struct form *form, struct operand_codes codes,
                                                                  uint8_t *literal_size)
{
    const struct layout *layout = form_layout(form);
    unsigned kinds = 0;
    unsigned doubts = layout->has_step;
    FOR_PLANNED_OPERANDS (layout->operand_count, i) {
        kinds |= codes.of[i]->kind;
        doubts |= codes.of[i]->kind & planned_operands(form)[i].decode_doubts;
    }
    *literal_size = kinds & CODE_LITERAL ? 4 : 0;
    return !doubts;
}

// True if the first candidate is a whole instruction and fits, and its plan has no doubts. Otherwise `out` has that
// candidate and the words that its layout may have. `bytes` has room for the longest instruction.
//
// The next instruction cannot start until this one's size is known, and the way to the form is a long chain of loads.
// So the size is taken from a guess that is quick to make, and the form only has to agree.
__attribute__((always_inline)) static inline bool decode_usual(const struct target *target, const void *bytes,
                                                               struct instruction *out, struct operand_codes *codes)
{
    const uint64_t start = load64(bytes);
    const struct decode_table *table = decode_table_for(target, (uint32_t)start, false);
    const size_t first = candidates_in(table, (uint32_t)start).first;
    const struct form *form = &all_forms[first];
    const size_t size = likely_size(table, start);
    *out = (struct instruction){.form = form, .size = (uint8_t)size};
    memcpy(out->words, bytes, LAYOUT_WORDS * sizeof *out->words);
    if (RARELY(!first ||
               form->flags & (FORM_FIRST_HALF | (target_has(target, FEATURE_TRUE16) ? FORM_FAKE16 : FORM_TRUE16)) ||
               !has_fixed_bits(out, form) || !target_meets(target, form->condition)))
        return false;
    *codes = look_up_codes(target, out, form);
    uint8_t literal_size;
    if (RARELY(!are_valid_codes(form, *codes, &literal_size) || form_layout(form)->size + literal_size != size))
        return false;
    out->literal_size = literal_size;
    take_words(out, bytes);
    return true;
}

#endif
