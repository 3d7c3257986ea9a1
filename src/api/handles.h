// What the opaque types of the instruction layer's API hold.
#ifndef WAVESMITH_API_HANDLES_H
#define WAVESMITH_API_HANDLES_H

#include "codec/instruction.h"

#include <wavesmith.h>

struct ws_target {
    struct target target;
    char id[TARGET_ID_CAPACITY];
};

void wrap_target(struct ws_target *out, const struct target *target);

struct __attribute__((may_alias)) bound_instruction {
    struct instruction instruction;
    const struct target *target;
};

_Static_assert(sizeof(struct bound_instruction) <= sizeof(ws_instruction), "ws_instruction cannot grow");

static inline const struct bound_instruction *bound(const ws_instruction *instruction)
{
    return (const struct bound_instruction *)instruction;
}

// Returns the place for the instruction itself.
static inline struct instruction *bind_to_target(ws_instruction *instruction, const struct target *target)
{
    struct bound_instruction *out = (struct bound_instruction *)instruction;
    out->target = target;
    return &out->instruction;
}

// The ws_class of each enum instruction_class.
extern const uint8_t public_classes[INSTRUCTION_CLASS_COUNT];

// Fills `error` unless it is NULL, and returns `status`.
__attribute__((format(printf, 3, 4))) ws_status fail_with(ws_error *error, ws_status status, const char *format, ...);

#endif
