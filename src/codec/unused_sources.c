#include "codec/unused_sources.h"

#include "codec/plans.h"

enum { CLEAR_LEAD = 256, SOURCE_FILLER = 0x80, SOURCE_MASK = 0x1ff };

static bool is_decided(const struct unused_sources *counts)
{
    return counts->zeroed > counts->filled + CLEAR_LEAD || counts->filled > counts->zeroed + CLEAR_LEAD;
}

void count_unused_sources(const struct target *target, const char *bytes, size_t size, struct unused_sources *counts)
{
    if (!target_has(target, FEATURE_FILLS_UNUSED_SOURCES))
        return;
    for (size_t at = 0; at + 4 <= size && !is_decided(counts);) {
        struct instruction instruction;
        if (!decode_instruction(target, bytes + at, size - at, &instruction)) {
            at += 4;
            continue;
        }
        at += instruction.size;
        const struct layout *layout = form_layout(instruction.form);
        const uint32_t *filler = all_fillers[layout->filler];
        if (load64(filler) | load64(filler + 2))
            ++*(has_changed_bit(&instruction, layout->initial, filler) ? &counts->filled : &counts->zeroed);
    }
}

void clear_unused_sources(struct instruction *instruction)
{
    const struct layout *layout = form_layout(instruction->form);
    for (size_t i = 0; i < LAYOUT_WORDS; i++) {
        // In each field, the lowest bit that the conventions differ in is that of SOURCE_FILLER.
        const uint32_t filler = all_fillers[layout->filler][i];
        const uint32_t fields = (filler & ~(filler << 1)) / SOURCE_FILLER * SOURCE_MASK;
        instruction->words[i] = (instruction->words[i] & ~fields) | (layout->initial[i] & fields);
    }
}
