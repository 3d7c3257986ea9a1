// Cuts a line into words. One look at 64 bytes finds all their ends, so no word has to wait for the one before it.
#ifndef WAVESMITH_SYNTAX_FAST_WORDS_H
#define WAVESMITH_SYNTAX_FAST_WORDS_H

#include "base/bytes16.h"
#include "base/slice.h"

// A place in a text that is padded as base/scan.h says.
struct words {
    const char *p;
    uint64_t ends; // A bit for each byte from `p` on that ends a word, as far as they have been looked at.
};

// A word ends at a blank, a line end, a comma or most operators.
static inline uint64_t word_bytes16(const char *p)
{
    return match_bits((bytes16)load_bytes16(p) > ',');
}

static inline struct words words_at(const char *p)
{
    return (struct words){
        p, ~(word_bytes16(p) | word_bytes16(p + 16) << 16 | word_bytes16(p + 32) << 32 | word_bytes16(p + 48) << 48)};
}

// The size of one word, up to 16.
static inline size_t short_word_size(const char *p)
{
    return (unsigned)__builtin_ctzll(~word_bytes16(p));
}

// The size of the word at this place; 63 if its end has not been looked at.
static inline size_t word_size(struct words words)
{
    return (unsigned)__builtin_ctzll(words.ends | UINT64_C(1) << 63);
}

// Moves on by fewer than 64 bytes.
static inline struct words skip_bytes(struct words words, size_t size)
{
    return (struct words){words.p + size, words.ends >> size};
}

// Moves on to `p`, at any distance.
static inline struct words skip_to(struct words words, const char *p)
{
    const size_t size = (size_t)(p - words.p);
    return size < 64 && words.ends >> size ? skip_bytes(words, size) : words_at(p);
}

// A word of up to 31 bytes, filled up with zeros.
struct long_word {
    unsigned_bytes16 halves[2];
};

enum { LONGEST_LONG_WORD = sizeof(struct long_word) - 1 };

static inline struct long_word load_long_word(struct slice word)
{
    const char *masks = prefix_masks((ptrdiff_t)word.size);
    return (struct long_word){
        {load_bytes16(word.data) & load_bytes16(masks), load_bytes16(word.data + 16) & load_bytes16(masks + 16)}};
}

static inline bool are_same_words(const struct long_word *a, struct long_word b)
{
    return match_bits((a->halves[0] == b.halves[0]) & (a->halves[1] == b.halves[1])) == UINT16_MAX;
}

// The top bits of this hash are mixed best.
static inline uint64_t hash_long_word(struct long_word word)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    const pair sums = (pair)word.halves[0] + ((pair)word.halves[1] << 3);
    return sums[0] * 0x9e3779b97f4a7c15U + sums[1] * 0xd6e8feb86659fd93U;
}

#endif
