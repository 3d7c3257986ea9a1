// The mnemonics and registers that one source uses, worked out for its target when each is first met.
//
// The instruction tables serve every processor, so a mnemonic is six dependent loads and many tests away from its bits.
// Here it is one hash probe away. A vocabulary holds single words, of which the instruction set has a fixed number,
// and never lines. familiar.c puts the words together.
#ifndef WAVESMITH_SYNTAX_VOCABULARY_H
#define WAVESMITH_SYNTAX_VOCABULARY_H

#include "base/bytes16.h"
#include "isa/forms.h"
#include "syntax/parse.h"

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
    TERM_SCALAR = TERM_SGPR | TERM_EXEC | TERM_M0 | TERM_NULL,
};

enum { LONGEST_TERM = 10, LONGEST_STENCIL_NAME = 31 };

// An operand's text, such as "v[4:7]", "vcc" or "-1", and what it means in any slot that takes it.
struct operand_term {
    uint64_t head; // The text, filled up with zeros. A free entry has every bit set.
    uint16_t tail;
    uint8_t vgpr_end, sgpr_end;
    uint32_t meaning; // The operand code, and from KINDS_SHIFT on a set of enum term_kind.
};

enum { KINDS_SHIFT = 16 };

// How a term goes into one slot: its meaning less `base` must have none of the doubted bits, which leaves the field.
struct stencil_step {
    uint32_t base, doubted;
    uint32_t bus_reads; // The kinds that take a place on the constant bus.
    uint16_t misfits;   // The kinds that the form surely refuses.
    uint8_t word, rotation;
};

// One form of a mnemonic. The others that the parser would try follow it.
struct stencil {
    uint64_t name[4]; // As written, filled up with zeros.
    uint32_t initial[LAYOUT_WORDS];
    const struct form *form;
    uint8_t size, step_count;
    uint8_t safe_reads; // No rule can break with fewer scalar operands than this.
    bool has_next;
    bool is_usable; // If not, an instruction that gets this far needs the parser.
    bool is_single; // Usable, and no half of a dual-issue instruction.
    struct stencil_step steps[MAX_OPERANDS];
};

enum { TERM_PLACE_BITS = 12, STENCIL_PLACE_BITS = 12, MOST_STENCILS = 1 << (STENCIL_PLACE_BITS - 2) };

// Gives the value and the end of an expression that has a value already. Otherwise it gives NULL, and has no effect.
typedef const char *compute_function(void *context, const char *p, int64_t *value);

struct vocabulary {
    struct operand_term terms[1 << TERM_PLACE_BITS];
    uint16_t stencil_places[1 << STENCIL_PLACE_BITS]; // Numbers of stencils, from 1.
    size_t term_count, stencil_count;
    const struct target *target;
    bool lenient;
    compute_function *compute;
    void *context;
    struct stencil stencils[1 + MOST_STENCILS];
};

// The target must stay as it is while the vocabulary is used. `lenient` is as in struct parse_host.
void vocabulary_init(struct vocabulary *vocabulary, const struct target *target, bool lenient,
                     compute_function *compute, void *context);

// The size of the word at `p`, up to 16: a word ends at a blank, a line end, a comma or most operators.
static inline size_t word_size(const char *p)
{
    return first_match((bytes16)load_bytes16(p) < ',' + 1);
}

static inline bool is_free_term(const struct operand_term *term)
{
    return term->meaning == UINT32_MAX;
}

static inline bool has_text(const struct operand_term *term, const uint64_t text[2])
{
    return term->head == text[0] && term->tail == text[1];
}

// Where the search for a text starts.
static inline struct operand_term *first_term_place(struct vocabulary *vocabulary, const uint64_t text[2])
{
    return &vocabulary->terms[(text[0] + text[1]) * 0xd6e8feb86659fd93U >> (64 - TERM_PLACE_BITS)];
}

// The meaning of `count` registers from `code` on, or 0 if no term can say it.
uint32_t register_meaning(uint32_t classes, unsigned code, unsigned count);

// Learns the word if it is a new term. NULL if it is none.
const struct operand_term *find_term(struct vocabulary *vocabulary, struct slice word);

static inline bool has_name(const struct stencil *stencil, const uint64_t name[4])
{
    return stencil->name[0] == name[0] && stencil->name[1] == name[1] && stencil->name[2] == name[2] &&
           stencil->name[3] == name[3];
}

static inline size_t first_stencil_place(const uint64_t name[4])
{
    return ((name[0] + 5 * name[2]) * 0x9e3779b97f4a7c15U + (name[1] + name[3]) * 0xd6e8feb86659fd93U) >>
           (64 - STENCIL_PLACE_BITS);
}

static inline void load_name(struct slice word, uint64_t name[4])
{
    load_prefix(word.data, (ptrdiff_t)word.size, name);
    load_prefix(word.data + 16, (ptrdiff_t)word.size - 16, name + 2);
}

const struct stencil *search_stencil(struct vocabulary *vocabulary, struct slice word);

// The first stencil for the word at `p`, which starts with a letter, or NULL if that is no mnemonic. It holds until the
// next call.
static inline const struct stencil *find_stencil(struct vocabulary *vocabulary, const char *p, size_t *size)
{
    const size_t first_size = word_size(p);
    *size = first_size + (word_size(p + 16) & -(first_size / 16));
    uint64_t name[4];
    load_name((struct slice){p, *size}, name);
    const struct stencil *stencil = &vocabulary->stencils[vocabulary->stencil_places[first_stencil_place(name)]];
    return has_name(stencil, name) ? stencil : search_stencil(vocabulary, (struct slice){p, *size});
}

#endif
