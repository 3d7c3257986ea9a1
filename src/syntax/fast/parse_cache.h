// The mnemonics and registers that one source uses, worked out for its target when each is first met.
//
// The instruction tables serve every processor, so a mnemonic is six dependent loads and many tests away from its bits.
// Here it is one hash probe away. A parse cache holds single words, of which the instruction set has a fixed number,
// and never lines. fast_parse.c puts the words together.
#ifndef WAVESMITH_SYNTAX_FAST_PARSE_CACHE_H
#define WAVESMITH_SYNTAX_FAST_PARSE_CACHE_H

#include "isa/forms.h"
#include "syntax/fast/target_key.h"
#include "syntax/fast/words.h"
#include "syntax/notations.h"

enum term_kind {
    TERM_LOW_VGPR = 1 << 0,
    TERM_HIGH_VGPR = 1 << 1,
    TERM_SGPR = 1 << 2,
    TERM_EXEC = 1 << 3,
    TERM_M0 = 1 << 4,
    TERM_NULL = 1 << 5,
    TERM_INTEGER = 1 << 6,
    TERM_FLOAT = 1 << 7,
    TERM_OFF = 1 << 8,
    TERM_ODD_RUN = 1 << 9,
    TERM_ONE_REGISTER = 1 << 10, // The bits from here on are the sizes 1, 2, 3, 4, 8 and 16.
    TERM_SIZES = UINT16_MAX & ~(TERM_ONE_REGISTER - 1),
    TERM_VGPR = TERM_LOW_VGPR | TERM_HIGH_VGPR,
    TERM_SCALAR = TERM_SGPR | TERM_EXEC | TERM_M0 | TERM_NULL,
};

enum { LONGEST_TERM = 10 };

// An operand's text, such as "v[4:7]", "vcc" or "-1", and what it means in any slot that takes it.
struct operand_term {
    uint64_t head; // The text, filled up with zeros. A free entry has every bit set.
    uint16_t tail;
    uint8_t vgpr_end, sgpr_end;
    uint32_t meaning; // The operand code, and from KINDS_SHIFT on a set of enum term_kind.
};

enum { KINDS_SHIFT = 16 };

// How a term goes into one slot: its meaning less `base` must have none of the doubted bits, which leaves the field.
struct template_step {
    uint32_t doubted;
    uint32_t bus_reads; // The kinds that take a place on the constant bus.
    uint16_t base;
    uint16_t misfits; // The kinds that the form surely refuses.
    uint16_t slot;    // In all_slots.
    uint8_t word, rotation;
};

// One form of a mnemonic. The others that the parser would try follow it.
struct encode_template {
    struct long_word name; // The mnemonic as it was written, with its suffix.
    uint32_t initial[LAYOUT_WORDS];
    const struct form *form;
    uint8_t size, step_count;
    uint8_t safe_reads; // A line that reads fewer scalars than this cannot break a rule.
    bool has_next;
    bool is_usable; // If not, an instruction that gets this far needs the parser.
    bool is_single; // Usable, and no half of a dual-issue instruction.
    bool controls_flow;
    struct template_step steps[MAX_OPERANDS];
};

// A part of a wait, such as "vmcnt(2)".
struct wait_word {
    struct long_word text;
    struct wait_part part;
    enum notation notation;
};

enum {
    WAIT_PLACE_BITS = 8,
    TERM_PLACE_BITS = 12,
    TEMPLATE_PLACE_BITS = 12,
    MOST_ENCODE_TEMPLATES = 1 << (TEMPLATE_PLACE_BITS - 2)
};

// Gives the value and the end of an expression that has a value already. Otherwise it gives NULL, and has no effect.
typedef const char *compute_function(void *context, const char *p, int64_t *value);

struct parse_cache {
    struct operand_term terms[1 << TERM_PLACE_BITS];
    uint16_t template_places[1 << TEMPLATE_PLACE_BITS]; // A hash table of indices into `templates`; 0 is free.
    struct wait_word waits[1 << WAIT_PLACE_BITS];
    size_t term_count, template_count;
    uint64_t
        varying_sizes; // The size kinds of the last operands whose size depends on modifiers; the very last is lowest.
    struct target_key key;
    const struct target *target;
    const struct parse_host *host;
    compute_function *compute; // Takes the host's context.
    struct encode_template templates[1 + MOST_ENCODE_TEMPLATES];
};

// This host has no expressions and hears no errors, so what the parsers read with it has no effects.
extern const struct parse_host silent_host;

// The cache may be used while its key fits the target. The host must stay as it is.
void parse_cache_init(struct parse_cache *cache, const struct target *target, const struct parse_host *host,
                      compute_function *compute);

static inline bool is_free_term(const struct operand_term *term)
{
    return term->meaning == UINT32_MAX;
}

static inline bool has_text(const struct operand_term *term, const uint64_t text[2])
{
    return term->head == text[0] && term->tail == text[1];
}

// Where the search for a text starts.
static inline struct operand_term *first_term_place(struct parse_cache *cache, const uint64_t text[2])
{
    return &cache->terms[(text[0] + text[1]) * 0xd6e8feb86659fd93U >> (64 - TERM_PLACE_BITS)];
}

// The kind for so many registers, or 0 for a size that no term has.
static inline unsigned size_kind(unsigned count)
{
    static const uint8_t kinds[] = {[1] = 1, [2] = 2, [3] = 4, [4] = 8, [8] = 16, [16] = 32};
    return count < COUNT_OF(kinds) ? kinds[count] * (unsigned)TERM_ONE_REGISTER : 0;
}

// The meaning of `count` VGPRs or SGPRs from `code` on, or 0 if no term can say it.
static inline uint32_t run_meaning(unsigned code, unsigned count)
{
    const unsigned file = code < VGPR_CODE                    ? TERM_SGPR
                          : code < VGPR_CODE + LOW_VGPR_COUNT ? TERM_LOW_VGPR
                                                              : TERM_HIGH_VGPR;
    const bool is_odd_run = code >= VGPR_CODE && code % 2 && count > 1;
    return size_kind(count) ? (file | size_kind(count) | (is_odd_run ? TERM_ODD_RUN : 0)) << KINDS_SHIFT | code : 0;
}

// Whether the number of registers in a slot depends on the instruction's modifiers.
static inline bool has_varying_size(const struct slot *slot)
{
    return slot->notation == NOTATION_REGISTER && (slot->flags & (SLOT_VARIES | SLOT_WAVE_SIZED)) == SLOT_VARIES;
}

// Learns the word if it is a new term. NULL if it is none.
const struct operand_term *find_term(struct parse_cache *cache, struct slice word);

// Learns the word if it is a new part of such a wait. NULL if it is none.
const struct wait_part *find_wait_part(struct parse_cache *cache, enum notation notation, struct slice word);

static inline size_t first_template_place(struct long_word name)
{
    return hash_long_word(name) >> (64 - TEMPLATE_PLACE_BITS);
}

const struct encode_template *search_encode_template(struct parse_cache *cache, struct slice word);

// The first template for a word that starts with a letter, or NULL if that is no mnemonic. It holds until the next
// call.
static inline const struct encode_template *find_encode_template(struct parse_cache *cache, struct slice word)
{
    const struct long_word name = load_long_word(word);
    const struct encode_template *template = &cache->templates[cache->template_places[first_template_place(name)]];
    return USUALLY(are_same_words(&template->name, name)) ? template : search_encode_template(cache, word);
}

#endif
