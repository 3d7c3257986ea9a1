// Scalar integer and bit operations.
#include "emu/indexing.h"
#include "emu/ops/bits.h"

#define EXEC32 (wave->scalars[SCALAR(EXEC_LO)])
#define EXEC64 load64(&EXEC32)

// Each of these gives the result, and sets SCC.
static inline uint64_t nonzero(struct wave *wave, uint64_t value)
{
    SCC = value != 0;
    return value;
}

static inline uint64_t carried(struct wave *wave, uint64_t value)
{
    SCC = value > UINT32_MAX;
    return value;
}

static inline int64_t overflowed(struct wave *wave, int64_t value)
{
    SCC = !fits_signed(value, 32);
    return value;
}

static inline uint64_t set_exec(struct wave *wave, uint64_t value, unsigned width)
{
    set_scalar(wave, &(struct operand_place){.at = SCALAR(EXEC_LO), .count = (uint8_t)(width / 32)}, value);
    return nonzero(wave, value & low_mask(width));
}

static inline uint64_t save_exec(struct wave *wave, uint64_t value, unsigned width)
{
    const uint64_t old = width == 64 ? EXEC64 : EXEC32;
    set_exec(wave, value, width);
    return old;
}

// Bits 22:16 of `field` are its width. The value has been shifted to its start.
static uint64_t unsigned_field(uint64_t value, uint32_t field)
{
    const unsigned width = field >> 16 & 0x7f;
    return width ? value & low_mask(LESSER(width, 64)) : 0;
}

static int64_t signed_field(int64_t value, uint32_t field)
{
    const unsigned width = field >> 16 & 0x7f;
    return width ? sign_extend((uint64_t)value, LESSER(width, 64)) : 0;
}

static uint64_t whole_quads(uint64_t mask)
{
    return ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111111111111111) * 0xf;
}

static uint64_t quad_mask(uint64_t mask)
{
    uint64_t quads = 0;
    FOR_BITS (mask, bit)
        quads |= UINT64_C(1) << bit / 4;
    return quads;
}

static uint64_t doubled_bits(uint32_t value)
{
    uint64_t doubled = 0;
    FOR_BITS (value, bit)
        doubled |= UINT64_C(3) << 2 * bit;
    return doubled;
}

static uint32_t magnitude(uint32_t value)
{
    return value >> 31 ? -value : value;
}

#define MEANINGS "emu/ops/scalar.def"
#define FIND_MEANING scalar_meaning
#include "emu/ops/define.h"
