// Sixteen bytes of text at a time.
#ifndef WAVESMITH_BASE_BYTES16_H
#define WAVESMITH_BASE_BYTES16_H

#include "base/bytes.h"

#include <stddef.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// The compiler maps these to SSE2 or NEON. A comparison gives -1 in each byte where it holds.
typedef signed char bytes16 __attribute__((vector_size(16)));
typedef unsigned char unsigned_bytes16 __attribute__((vector_size(16)));

static inline unsigned_bytes16 load_bytes16(const char *p)
{
    unsigned_bytes16 bytes;
    memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

// The index of the first byte that is set, or 16.
static inline unsigned first_match_portable(bytes16 matches)
{
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    if (halves[0])
        return (unsigned)__builtin_ctzll(halves[0]) / 8;
    return halves[1] ? 8 + (unsigned)__builtin_ctzll(halves[1]) / 8 : 16;
}

static inline unsigned first_match(bytes16 matches)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)matches) | 1U << 16);
#else
    return first_match_portable(matches);
#endif
}

static inline unsigned_bytes16 larger_bytes_portable(unsigned_bytes16 a, unsigned_bytes16 b)
{
    return b ^ ((a ^ b) & (unsigned_bytes16)(a > b));
}

// The larger of each pair of bytes.
static inline unsigned_bytes16 larger_bytes(unsigned_bytes16 a, unsigned_bytes16 b)
{
#ifdef __SSE2__
    return (unsigned_bytes16)_mm_max_epu8((__m128i)a, (__m128i)b);
#else
    return larger_bytes_portable(a, b);
#endif
}

// Moves the range to the bottom of the signed bytes, where one comparison finds it.
static inline bytes16 in_range(unsigned_bytes16 c, unsigned char first, unsigned char last)
{
    return (bytes16)(c + (unsigned char)(0x80 - first)) < (signed char)(0x80 + last - first + 1);
}

// The bits of a word's first `size` bytes. That is -24 to 32.
static inline uint64_t prefix_mask(ptrdiff_t size)
{
    static const uint64_t edge[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load64((const char *)(edge + 4) - size);
}

// Sixteen bytes from `p`, as two words, with zeros in place of all but the first `size`. That is -16 to 32.
static inline void load_prefix(const char *p, ptrdiff_t size, uint64_t words[2])
{
    words[0] = load64(p) & prefix_mask(size);
    words[1] = load64(p + 8) & prefix_mask(size - 8);
}

#endif
