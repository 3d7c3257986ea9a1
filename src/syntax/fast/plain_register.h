// Most operands are v1, s2, v[4:7] or s[0:1], with a comma, a blank or the line's end after them. This reads just
// those.
#ifndef WAVESMITH_SYNTAX_FAST_PLAIN_REGISTER_H
#define WAVESMITH_SYNTAX_FAST_PLAIN_REGISTER_H

#include "syntax/parser.h"

enum { WIDEST_RUN = 12 }; // Above it there are only runs of 16 and 32.

struct plain_register {
    uint32_t classes;
    unsigned code, count;
};

static inline struct plain_register make_plain_register(bool is_vector, unsigned first, unsigned count)
{
    return (struct plain_register){is_vector ? CLASS(VGPR) | (first < LOW_VGPR_COUNT ? CLASS(LOW_VGPR) : 0)
                                             : CLASS(SGPR),
                                   is_vector ? VGPR_CODE + first : first, count};
}

// Reads up to three digits without a loop, since their count is as good as random. A fourth is left for the caller to
// stumble on.
static inline const char *scan_short_index(const char *p, unsigned *index)
{
    const uint32_t digits = load32(p) ^ 0x30303030U;
    const unsigned count = (unsigned)__builtin_ctz(((digits + 0x76767676U) | digits | 0x80000000U) & 0x80808080U) / 8;
    // With the last digit in the third byte, one product adds up hundreds, tens and ones.
    const uint64_t aligned = digits << (24 - 8 * count);
    *index = (unsigned)((aligned & 0xff) * 100 + ((aligned & 0xffff00) * 0xa01 >> 16 & 0xff));
    return p + count;
}

// Returns where the next operand or modifier starts, or NULL for any other text, which the general parser then reads,
// errors and all.
static inline const char *scan_plain_register(const struct target *target, const char *p, struct plain_register *out)
{
    const bool is_vector = *p == 'v';
    if (!is_vector && *p != 's')
        return NULL;
    unsigned first;
    const char *end = scan_short_index(p + 1, &first);
    out->count = 1;
    if (end == p + 1) {
        unsigned last;
        const char *colon = scan_short_index(p + 2, &first);
        end = scan_short_index(colon + 1, &last);
        out->count = last - first + 1;
        // A leading zero would make a number octal.
        if (p[1] != '[' || colon == p + 2 || *colon != ':' || *end++ != ']' || colon[1] == '0' ||
            (p[2] == '0' && first) || out->count - 2 > WIDEST_RUN - 2 ||
            (!is_vector && first & (scalar_alignment(out->count) - 1)))
            return NULL;
    }
    if (first + out->count > (is_vector ? VGPR_COUNT : target->sgpr_count))
        return NULL;
    *out = make_plain_register(is_vector, first, out->count);
    if (load16(end) == load16(", ") && end[2] > '/')
        return end + 2;
    if (*end == '\n')
        return end;
    if (*end != ',' && *end != ' ')
        return NULL;
    end = skip_blanks(end);
    return *end == ',' ? skip_blanks(end + 1) : end;
}

static inline void note_use(uint16_t *end, unsigned first, unsigned count)
{
    *end = (uint16_t)(first + count > *end ? first + count : *end);
}

static inline void note_plain_use(struct parsed_instruction *out, struct plain_register plain)
{
    note_use(plain.code < VGPR_CODE ? &out->sgpr_end : &out->vgpr_end, plain.code % VGPR_CODE, plain.count);
}

#endif
