// The tables of isa/counters.isa: which counters an instruction raises, what it waits for, and the text of a wait.
#ifndef WAVESMITH_IR_COUNTERS_H
#define WAVESMITH_IR_COUNTERS_H

#include "base/buffer.h"
#include "codec/instruction.h"
#include "isa/generated_tables.h"

enum { NO_LIMIT = UINT8_MAX };

// Goes on when each counter is at most its limit.
struct wait {
    uint8_t limits[COUNTER_COUNT];
};

static inline struct wait no_wait(void)
{
    struct wait wait;
    memset(wait.limits, NO_LIMIT, sizeof wait.limits);
    return wait;
}

static inline bool is_no_wait(const struct wait *wait)
{
    const struct wait none = no_wait();
    return memcmp(wait, &none, sizeof none) == 0;
}

// What depends on the form alone.
struct form_counters {
    uint32_t events; // A bit for each row of event_of_table that can hold.
    bool waits;      // If not, wait_of() need not be asked.
};

struct form_counters counters_of_form(const struct target *target, const struct form *form);

enum memory_event memory_event_of(const struct form_counters *counters, const struct instruction *instruction,
                                  bool has_result);
struct wait wait_of(const struct target *target, const struct instruction *instruction);

// The largest value of the counter; 0 if the target lacks it.
unsigned counter_capacity(const struct target *target, enum counter counter);

// Appends the fewest instructions that make this wait, each with a line end.
void append_wait(struct buffer *out, const struct target *target, struct wait wait);

#endif
