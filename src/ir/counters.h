// The tables of isa/counters.isa: what an instruction counts as, what it waits for, and the text of a wait.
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

// `pattern` is a shell pattern, with the extended forms such as @(a|b).
bool mnemonic_fits(const struct instruction *instruction, const char *pattern);

enum traffic traffic_of(const struct instruction *instruction, bool has_result);

// Where the instructions of one mnemonic keep their wait.
struct wait_reader {
    bool waits;
    bool is_waitcnt;
    uint16_t drained; // A bit for each counter.
    uint32_t rows;    // A bit for each row of counter_wait_table.
};

struct wait_reader wait_reader_of(const struct target *target, const struct instruction *instruction);
struct wait read_wait(const struct target *target, const struct wait_reader *reader,
                      const struct instruction *instruction);

// The largest value of the counter; 0 if the target lacks it.
unsigned counter_capacity(const struct target *target, enum counter counter);

// Appends the fewest instructions that make this wait, each with a line end.
void append_wait(struct buffer *out, const struct target *target, struct wait wait);

#endif
