// Looks an instruction up in the disassembler's tables. See isa/plan_types.h.
#ifndef WAVESMITH_CODEC_PLANS_H
#define WAVESMITH_CODEC_PLANS_H

#include "codec/fields.h"
#include "isa/plan_types.h"

extern const struct known_code known_codes[];
extern const struct planned_operand all_planned_operands[];
extern const struct planned_bits all_planned_bits[];
extern const struct plan layout_plans[];
extern const bool address_prefixes[GENERATION_COUNT][1 << PREFIX_BITS]; // Some form with it jumps or reads the PC.

static inline const struct decode_table *decode_table_for(const struct target *target, uint32_t word, bool second_half)
{
    return &decode_tables[decode_prefixes[target->processor->generation][second_half][word >> (32 - PREFIX_BITS)]];
}

static inline struct decode_list candidates_in(const struct decode_table *table, uint32_t word)
{
    return decode_lists[table->first + (word >> table->low & table->mask)];
}

// The forms that an instruction with this first word may have.
static inline struct decode_list candidates_for(const struct target *target, uint32_t word, bool second_half)
{
    return candidates_in(decode_table_for(target, word, second_half), word);
}

// The size that an instruction with these first two words most likely has.
static inline size_t likely_size(const struct decode_table *table, uint64_t words)
{
    const struct usual_size *usual = &usual_sizes[table->usual_size];
    // Only a field of zeros borrows.
    const uint64_t differences = words ^ usual->lows * LITERAL_CODE;
    return usual->size + ((differences - usual->lows) & ~differences & usual->highs ? 4 : 0);
}

#define FOR_CANDIDATES(candidates, list)                                                                               \
    for (struct decode_list list = (candidates); (list).first; (list).first = decode_candidates[(list).others++])

static inline const struct planned_operand *planned_operands(const struct form *form)
{
    return &all_planned_operands[layout_plans[form->layout].operands];
}

static inline const struct planned_bits *planned_bits(const struct form *form)
{
    return &all_planned_bits[layout_plans[form->layout].bits];
}

// Visits the usual operands even if they are blanks: unrolled, that is quicker than a count that is hard to predict.
#define FOR_PLANNED_OPERANDS(count, i)                                                                                 \
    _Pragma("GCC unroll 6") for (size_t i = 0; (i) < MAX_OPERANDS; (i)++) if ((i) < USUAL_OPERANDS || (i) < (count))

static inline const struct known_code *look_up_code(const struct instruction *instruction,
                                                    const struct planned_operand *operand, bool wave64)
{
    const uint32_t word = instruction->words[operand->word];
    const uint32_t rotated = word >> (operand->rotation & 31) | word << (-operand->rotation & 31);
    const uint16_t offset = (uint16_t)(operand->first[wave64] + (rotated & operand->mask));
    return (const void *)((const char *)known_codes + offset);
}

// Decoding, printing and the test of exactness all start from these, so a loop over instructions looks them up once.
struct operand_codes {
    const struct known_code *of[MAX_OPERANDS];
};

__attribute__((always_inline)) static inline struct operand_codes
look_up_codes(const struct target *target, const struct instruction *instruction, const struct form *form)
{
    const struct planned_operand *operands = planned_operands(form);
    struct operand_codes codes = {0};
    FOR_PLANNED_OPERANDS (form_layout(form)->operand_count, i)
        codes.of[i] = look_up_code(instruction, &operands[i], target_has(target, FEATURE_WAVE64));
    return codes;
}

static inline bool has_any_bit(const struct instruction *instruction, const uint32_t bits[LAYOUT_WORDS])
{
    return (load64(instruction->words) & load64(bits)) | (load64(instruction->words + 2) & load64(bits + 2));
}

// Whether any of `bits` differs from the layout's initial words.
static inline bool has_changed_bit(const struct instruction *instruction, const struct layout *layout,
                                   const uint32_t bits[LAYOUT_WORDS])
{
    return ((load64(instruction->words) ^ load64(layout->initial)) & load64(bits)) |
           ((load64(instruction->words + 2) ^ load64(layout->initial + 2)) & load64(bits + 2));
}

#endif
