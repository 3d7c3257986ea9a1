#include "emu/memory/atomic.h"

#include "emu/ops/bits.h"

#include <math.h>

static double float_of(uint64_t bits, unsigned width)
{
    return width == 32 ? f32_from_bits((uint32_t)bits) : f64_from_bits(bits);
}

// A number wins over a NaN, and -0 is less than +0.
static uint64_t float_extreme(uint64_t old, uint64_t data, unsigned width, bool wants_less)
{
    const double a = float_of(old, width);
    const double b = float_of(data, width);
    if (isnan(a) || isnan(b))
        return isnan(b) ? old : data;
    const bool is_less = b < a || (b == a && signbit(b));
    return is_less == wants_less ? data : old;
}

static uint64_t combine(enum atomic atomic, unsigned width, uint64_t old, uint64_t data, uint64_t other)
{
    switch (atomic) {
    case ATOMIC_COMPARE_SWAP:
        return old == other ? data : old;
    case ATOMIC_ADD:
        return old + data;
    case ATOMIC_SUBTRACT:
        return old - data;
    case ATOMIC_SUBTRACT_FROM:
        return data - old;
    case ATOMIC_SUBTRACT_OR_KEEP:
        return old >= data ? old - data : old;
    case ATOMIC_SUBTRACT_OR_ZERO:
        return old - LESSER(old, data);
    case ATOMIC_INCREMENT:
        return old >= data ? 0 : old + 1;
    case ATOMIC_DECREMENT:
        return LESSER(old - 1, data);
    case ATOMIC_SIGNED_MIN:
        return (uint64_t)LESSER(sign_extend(old, width), sign_extend(data, width));
    case ATOMIC_SIGNED_MAX:
        return (uint64_t)GREATER(sign_extend(old, width), sign_extend(data, width));
    case ATOMIC_UNSIGNED_MIN:
        return LESSER(old, data);
    case ATOMIC_UNSIGNED_MAX:
        return GREATER(old, data);
    case ATOMIC_AND:
        return old & data;
    case ATOMIC_OR:
        return old | data;
    case ATOMIC_XOR:
        return old ^ data;
    case ATOMIC_MASK_OR:
        return (old & ~data) | other;
    case ATOMIC_FLOAT_ADD:
        return width == 32 ? f32_bits(f32_from_bits((uint32_t)old) + f32_from_bits((uint32_t)data))
                           : f64_bits(f64_from_bits(old) + f64_from_bits(data));
    case ATOMIC_FLOAT_MIN:
    case ATOMIC_FLOAT_MAX:
        return float_extreme(old, data, width, atomic == ATOMIC_FLOAT_MIN);
    default:
        return data;
    }
}

#define UPDATE(type)                                                                                                   \
    type old = __atomic_load_n((type *)place, __ATOMIC_RELAXED);                                                       \
    type updated;                                                                                                      \
    do                                                                                                                 \
        updated = (type)combine(atomic, 8 * sizeof old, old, data, other);                                             \
    while (!__atomic_compare_exchange_n((type *)place, &old, updated, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));      \
    wave->has_written |= updated != old;                                                                               \
    return old

uint64_t update_atomically(struct wave *wave, const struct reach *reach, int lane, void *place, enum atomic atomic,
                           uint64_t data, uint64_t other)
{
    if ((uintptr_t)place % reach->size)
        raise_fault(wave, reach->step->pc, lane, FAULT_MISALIGNED,
                    "the address of an atomic operation, or the buffer that it is in, is no multiple of %u",
                    reach->size);
    if (reach->size == 4) {
        UPDATE(uint32_t);
    }
    UPDATE(uint64_t);
}
