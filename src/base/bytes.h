// Little-endian loads and stores at any alignment, and small bit helpers.
#ifndef WAVESMITH_BASE_BYTES_H
#define WAVESMITH_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian, as AMD GPUs are");

// For the tests of a fast path. Without them the compiler takes what follows several tests to be rare, and makes it
// small and slow.
#define USUALLY(condition) __builtin_expect(!!(condition), true)
#define RARELY(condition) __builtin_expect(!!(condition), false)

static inline uint16_t load16(const void *from)
{
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t load32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store16(void *to, uint16_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline void store32(void *to, uint32_t value)
{
    memcpy(to, &value, sizeof value);
}

static inline void store64(void *to, uint64_t value)
{
    memcpy(to, &value, sizeof value);
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

// In the next four, `bits` is 1 to 64.
static inline uint64_t low_mask(unsigned bits)
{
    return UINT64_MAX >> (64 - bits);
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool fits_unsigned(int64_t value, unsigned bits)
{
    return (uint64_t)value <= low_mask(bits);
}

static inline bool fits_signed(int64_t value, unsigned bits)
{
    return sign_extend((uint64_t)value, bits) == value;
}

#endif
