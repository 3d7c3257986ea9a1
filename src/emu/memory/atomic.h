// Atomic operations, as atomic operations of the host.
#ifndef WAVESMITH_EMU_MEMORY_ATOMIC_H
#define WAVESMITH_EMU_MEMORY_ATOMIC_H

#include "emu/memory/space.h"

enum atomic {
    ATOMIC_NONE,
    ATOMIC_SWAP,
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_SUBTRACT_FROM,
    ATOMIC_SUBTRACT_OR_KEEP,
    ATOMIC_SUBTRACT_OR_ZERO,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_SIGNED_MIN,
    ATOMIC_SIGNED_MAX,
    ATOMIC_UNSIGNED_MIN,
    ATOMIC_UNSIGNED_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MASK_OR,
    ATOMIC_FLOAT_ADD,
    ATOMIC_FLOAT_MIN,
    ATOMIC_FLOAT_MAX,
};

// Changes reach->size bytes, 4 or 8, and returns what they were. `other` is the value to compare with, or to OR in.
uint64_t update_atomically(struct wave *wave, const struct reach *reach, int lane, void *place, enum atomic atomic,
                           uint64_t data, uint64_t other);

#endif
