#include "ir/counters.h"

#include "codec/fields.h"

#include <fnmatch.h>

_Static_assert(COUNTER_WAIT_ROWS <= 32 && COUNTER_COUNT <= 16, "struct wait_reader has a bit for each");

bool mnemonic_fits(const struct instruction *instruction, const char *pattern)
{
    return fnmatch(pattern, instruction_mnemonic(instruction), FNM_EXTMATCH) == 0;
}

enum traffic traffic_of(const struct instruction *instruction, bool has_result)
{
    const uint64_t traits = all_behaviours[instruction->form->behaviour].traits;
    FOR_ROWS (traffic_of, row)
        if (row->classes >> instruction_class(instruction) & 1 && (!row->traits || (uint64_t)row->traits & traits) &&
            row->result != (has_result ? RESULT_TEST_NO : RESULT_TEST_YES) && mnemonic_fits(instruction, row->pattern))
            return row->traffic;
    return TRAFFIC_NONE;
}

// The counter's field in s_waitcnt. NULL if it has none, or the target has split its counters.
static const struct wait_counter_row *waitcnt_field(const struct target *target, enum counter counter)
{
    if (target_has(target, FEATURE_SPLIT_COUNTERS))
        return NULL;
    FOR_ROWS (wait_counter, row)
        if (target_meets(target, row->when) && strcmp(row->name, counter_names[counter]) == 0)
            return row;
    return NULL;
}

struct wait_reader wait_reader_of(const struct target *target, const struct instruction *instruction)
{
    struct wait_reader reader = {.is_waitcnt = mnemonic_fits(instruction, "s_waitcnt")};
    FOR_ROWS (counter_wait, row)
        if (target_meets(target, row->when) && strcmp(row->mnemonic, instruction_mnemonic(instruction)) == 0)
            reader.rows |= UINT32_C(1) << (row - counter_wait_table);
    FOR_ROWS (counter_drain, row)
        if (target_meets(target, row->when) && mnemonic_fits(instruction, row->pattern))
            reader.drained |= row->counters;
    reader.waits =
        reader.is_waitcnt || reader.rows || reader.drained || find_slot(form_layout(instruction->form), FIELD_WAIT_EXP);
    return reader;
}

// A field of all ones does not wait.
static void set_limit(struct wait *wait, enum counter counter, uint64_t value, unsigned width)
{
    if ((value & low_mask(width)) != low_mask(width))
        wait->limits[counter] = (uint8_t)(value & low_mask(width));
}

struct wait read_wait(const struct target *target, const struct wait_reader *reader,
                      const struct instruction *instruction)
{
    struct wait wait = no_wait();
    const uint64_t operand = get_field(instruction, FIELD_SIMM16);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const struct wait_counter_row *field =
            reader->is_waitcnt && counter <= COUNTER_LGKMCNT ? waitcnt_field(target, counter) : NULL;
        if (reader->drained >> counter & 1)
            wait.limits[counter] = 0;
        else if (field)
            set_limit(&wait, counter,
                      (operand >> field->bits.low & low_mask(field->bits.width)) | operand >> field->high
                                                                                                  << field->bits.width,
                      (unsigned)field->bits.width + field->high_bits);
    }
    FOR_ROWS (counter_wait, row)
        if (reader->rows >> (row - counter_wait_table) & 1)
            set_limit(&wait, row->counter, operand >> row->bits.low, row->bits.width);
    const struct slot *exports = find_slot(form_layout(instruction->form), FIELD_WAIT_EXP);
    if (exports)
        set_limit(&wait, COUNTER_EXPCNT, get_value(instruction, exports), slot_width(exports));
    return wait;
}

unsigned counter_capacity(const struct target *target, enum counter counter)
{
    FOR_ROWS (counter_wait, row)
        if (row->counter == counter && target_meets(target, row->when))
            return (unsigned)low_mask(row->bits.width);
    const struct wait_counter_row *field = waitcnt_field(target, counter);
    return field ? (unsigned)low_mask((unsigned)field->bits.width + field->high_bits) : 0;
}

static void append_waitcnt(struct buffer *out, const struct target *target, struct wait *wait)
{
    const size_t start = out->size;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (wait->limits[counter] != NO_LIMIT && waitcnt_field(target, counter)) {
            buffer_printf(out, "%s %s(%d)", out->size == start ? "s_waitcnt" : "", counter_names[counter],
                          wait->limits[counter]);
            wait->limits[counter] = NO_LIMIT;
        }
    }
    buffer_fill(out, '\n', out->size > start);
}

void append_wait(struct buffer *out, const struct target *target, struct wait wait)
{
    const struct counter_wait_row *const table_end = counter_wait_table + COUNTER_WAIT_ROWS;
    append_waitcnt(out, target, &wait);
    for (const struct counter_wait_row *first = counter_wait_table, *end; first < table_end; first = end) {
        bool is_wanted = target_meets(target, first->when);
        unsigned operand = 0;
        for (end = first; end < table_end && strcmp(end->mnemonic, first->mnemonic) == 0; end++) {
            is_wanted &= wait.limits[end->counter] != NO_LIMIT;
            operand |= (unsigned)wait.limits[end->counter] << end->bits.low;
        }
        if (!is_wanted)
            continue;
        buffer_printf(out, end - first > 1 ? "%s %s0x%x\n" : "%s %s%u\n", first->mnemonic, first->before, operand);
        for (const struct counter_wait_row *row = first; row < end; row++)
            wait.limits[row->counter] = NO_LIMIT;
    }
}
