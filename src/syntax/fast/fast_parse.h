// This folder has the fast paths between text and instructions. The tables of src/isa serve every processor, so the
// general code makes many tests for each instruction. A cache here works out once, for one target, what a mnemonic, a
// register or a form comes to, and an everyday instruction is then put together from a few look-ups: parse_cache.h for
// assembling, and print_cache.h for disassembling. A cache carries the key of its target, and is dropped when that
// changes. A fast path reports nothing. It gives up on anything rare or wrong, which the general code then takes.
//
// This header parses a line of cached words, known numbers, labels and modifiers. Its one effect is that the host may
// hear of a label. tests/unit/test_fast_parse.c holds it against parse_instruction(), for every form.
#ifndef WAVESMITH_SYNTAX_FAST_FAST_PARSE_H
#define WAVESMITH_SYNTAX_FAST_FAST_PARSE_H

#include "base/scan.h"
#include "syntax/fast/parse_cache.h"

// What several lines add up to: each byte is the largest that any of their terms has there.
typedef unsigned_bytes16 term_maxima;

// How far a line has been read.
struct progress {
    const char *p;         // NULL once the line is given up.
    unsigned scalar_reads; // Then MISFIT if the form surely refuses the line, so that the next form has its turn.
};

// Each AGPR adds ONE_AGPR to the reads, which sends its line to finish_checked_line().
enum { ONE_AGPR = 1 << 8, MISFIT = UINT16_MAX };

// `p` is after an operand. Gives the start of what follows it, or NULL if that may be the rest of an expression.
const char *skip_separator(const char *p);

// Reads an operand that the inner loop does not take: all but a term that fits and is at the first place of its hash.
struct progress put_rare_operand(struct parse_cache *cache, const struct template_step *step, const char *p,
                                 struct parsed_instruction *out);

// Reads what follows the operands: modifiers or a comment.
const char *finish_rare_line(const struct parse_cache *cache, const char *p, struct instruction *instruction);

// Does the same for a line that may break a rule, and then checks it as the general parser would.
const char *finish_checked_line(const struct parse_cache *cache, struct progress line, struct instruction *instruction);

const char *fast_parse_dual(struct parse_cache *cache, const struct encode_template *template, struct words operands,
                            struct parsed_instruction *out);

static inline void start_template(const struct encode_template *template, struct instruction *instruction)
{
    *instruction = (struct instruction){.form = template->form, .size = template->size};
    memcpy(instruction->words, template->initial, sizeof template->initial);
}

static inline bool meaning_fits(uint32_t meaning, const struct template_step *step)
{
    return !((meaning - step->base) & step->doubted);
}

// Puts a term into its field, and returns how many scalars that reads.
static inline unsigned put_meaning(uint32_t meaning, const struct template_step *step, struct instruction *instruction)
{
    const uint32_t field = (uint16_t)(meaning - step->base);
    instruction->words[step->word] |= field << (step->rotation & 31) | field >> (-step->rotation & 31);
    return (meaning & step->bus_reads) != 0;
}

// Reads the operands into the template's fields. `words` is after the mnemonic.
__attribute__((always_inline)) static inline struct progress
put_cached_operands(struct parse_cache *cache, const struct encode_template *template, struct words words,
                    term_maxima *maxima, struct parsed_instruction *out)
{
    unsigned reads = 0;
    const struct template_step *step = template->steps;
    const struct template_step *const end = step + template->step_count;
    if (!USUALLY(step < end))
        return (struct progress){words.p};
    if (USUALLY(*words.p == ' '))
        words = skip_bytes(words, 1);
    for (;;) {
        const size_t size = word_size(words);
        uint64_t text[2];
        load_prefix(words.p, (ptrdiff_t)size, text);
        const struct operand_term *term = first_term_place(cache, text);
        if (USUALLY(size <= LONGEST_TERM && has_text(term, text) && meaning_fits(term->meaning, step))) {
            reads += put_meaning(term->meaning, step, &out->instruction);
            *maxima = larger_bytes(*maxima, load_bytes16((const char *)term));
            words = skip_bytes(words, size);
        } else {
            const struct progress rare = put_rare_operand(cache, step, words.p, out);
            if (!rare.p)
                return rare;
            words = skip_to(words, rare.p);
            reads += rare.scalar_reads;
        }
        if (++step == end)
            return (struct progress){words.p, reads};
        if (USUALLY(load16(words.p) == load16(", "))) {
            words = skip_bytes(words, 2);
        } else {
            const char *next = skip_separator(words.p);
            if (!next)
                return (struct progress){0};
            words = skip_to(words, next);
        }
    }
}

// Raises the ends of the registers in `out` to those of the terms.
static inline void note_maxima(term_maxima maxima, struct parsed_instruction *out)
{
    struct operand_term largest;
    memcpy(&largest, &maxima, sizeof largest);
    out->vgpr_end = largest.vgpr_end > out->vgpr_end ? largest.vgpr_end : out->vgpr_end;
    out->sgpr_end = largest.sgpr_end > out->sgpr_end ? largest.sgpr_end : out->sgpr_end;
}

// `operands` is after the template's mnemonic. Returns the statement's end, or NULL. It sets only the instruction of
// `out`, and the fixup of a branch; the registers that the line names raise either the ends in `out` or `maxima`.
__attribute__((always_inline)) static inline const char *fast_parse(struct parse_cache *cache,
                                                                    const struct encode_template *template,
                                                                    struct words operands, term_maxima *maxima,
                                                                    struct parsed_instruction *out)
{
    for (; USUALLY(template->is_single); template ++) {
        start_template(template, &out->instruction);
        const struct progress line = put_cached_operands(cache, template, operands, maxima, out);
        if (USUALLY(line.p && line.scalar_reads < template->safe_reads))
            return USUALLY(*line.p == '\n') ? line.p : finish_rare_line(cache, line.p, &out->instruction);
        if (line.p)
            return finish_checked_line(cache, line, &out->instruction);
        if (line.scalar_reads != MISFIT || !template->has_next)
            return NULL;
    }
    return template->form->flags & (FORM_FIRST_HALF | FORM_SECOND_HALF)
               ? fast_parse_dual(cache, template, operands, out)
               : NULL;
}

#endif
