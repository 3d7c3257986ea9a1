// The disassembler's fast path from bytes to text: the forms that some code uses, each worked out for the target when
// it is first met. It is to printing what vocabulary.h is to parsing, and holds forms, never instructions.
//
// tests/unit/test_glossary.c holds it against the decoder and the printer.
#ifndef WAVESMITH_SYNTAX_GLOSSARY_H
#define WAVESMITH_SYNTAX_GLOSSARY_H

#include "base/memory.h"
#include "codec/plans.h"
#include "codec/recheck.h"
#include "syntax/print_parts.h"

// Some of the first 128 bits of an instruction.
typedef uint64_t bit_set[2];

// One form, with all that would otherwise be read from its layout, plan, behaviour and name.
struct gloss {
    bit_set fixed, value; // What tells it from other forms.
    bit_set initial;
    bit_set refused, modifiers; // Bits that need the general printer, or print_modifiers(), if they are not as initial.
    char head[32];              // The mnemonic, its suffix and a blank.
    struct planned_operand operands[MAX_OPERANDS]; // With first[0] for the target's wave size.
    uint16_t any_doubts[MAX_OPERANDS];
    const struct form *form; // NULL if it always needs the general printer.
    uint8_t head_size, size, count;
    uint8_t safe_reads; // From count_safe_reads().
    bool shows_modifiers;
};

enum { UNLEARNT_GLOSS, ABSENT_GLOSS, FIRST_GLOSS };

struct glossary {
    struct gloss glosses[UINT8_MAX + 1];
    uint8_t places[FORM_COUNT];
    size_t count;
    const struct target *target;
    bool wave64, is_exact;
    struct instruction instruction; // The one in hand, with whatever bytes follow it.
};

// An exact glossary prints only what is_plainly_exact() takes.
struct glossary *glossary_create(struct memory *memory, bool is_exact);

// Comes before the first instruction. A later target may differ from the first in its wave size alone.
void glossary_set_target(struct glossary *glossary, const struct target *target);

// The first form that the bytes have, or NULL. It learns those that are new.
const struct gloss *search_gloss(struct glossary *glossary, const char *bytes);

// Writes the operand and a separator, and takes its literal. NULL if the instruction needs the general printer.
char *settle_operand(struct glossary *glossary, const struct gloss *gloss, size_t index, const struct known_code *code,
                     char *out);

static inline bool differ_in(const bit_set bits, const char *bytes, const bit_set other)
{
    return ((load64(bytes) ^ other[0]) & bits[0]) | ((load64(bytes + 8) ^ other[1]) & bits[1]);
}

static inline bool has_gloss(const char *bytes, const struct gloss *gloss)
{
    return !(((load64(bytes) & gloss->fixed[0]) ^ gloss->value[0]) |
             ((load64(bytes + 8) & gloss->fixed[1]) ^ gloss->value[1]));
}

static inline const struct gloss *find_gloss(struct glossary *glossary, const char *bytes)
{
    const size_t first = candidates_for(glossary->target, load32(bytes), false).first;
    const struct gloss *gloss = &glossary->glosses[glossary->places[first]];
    return USUALLY(has_gloss(bytes, gloss)) ? gloss : search_gloss(glossary, bytes);
}

// Writes LLVM's text of the instruction at `bytes` and returns its end, with the instruction in the glossary. NULL for
// any that uses an address, and for all that is rare. `bytes` has room for the longest instruction.
__attribute__((always_inline)) static inline char *print_glossed(struct glossary *glossary, const char *bytes,
                                                                 char *out)
{
    const struct gloss *gloss = find_gloss(glossary, bytes);
    if (RARELY(!gloss || !gloss->form || differ_in(gloss->refused, bytes, gloss->initial)))
        return NULL;
    struct instruction *instruction = &glossary->instruction;
    memcpy(instruction->words, bytes, INSTRUCTION_MAX_SIZE);
    instruction->form = gloss->form;
    instruction->size = gloss->size;
    instruction->literal_size = 0;
    char *const start = out = (char *)memcpy(out, gloss->head, sizeof gloss->head) + gloss->head_size;
    unsigned reads = 0;
    FOR_PLANNED_OPERANDS (gloss->count, i) {
        const struct known_code *code = look_up_code(bytes, &gloss->operands[i], false);
        reads += (code->kind & gloss->operands[i].doubts.bus_reads) != 0;
        if (USUALLY(!(code->kind & gloss->any_doubts[i])))
            out = put_code(out, code);
        else if (!(out = settle_operand(glossary, gloss, i, code, out)))
            return NULL;
    }
    if (RARELY(reads >= gloss->safe_reads) && !passes_rules(glossary->target, instruction, reads))
        return NULL;
    out = drop_last_separator(start, out);
    if (RARELY(gloss->shows_modifiers | differ_in(gloss->modifiers, bytes, gloss->initial)))
        out = print_modifiers(&(struct printer){glossary->target, instruction}, form_layout(gloss->form), out);
    return out;
}

#endif
