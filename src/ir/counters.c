#include "ir/counters.h"

#include "codec/fields.h"
#include "codec/select.h"

_Static_assert(EVENT_OF_ROWS <= 32, "struct form_counters has a bit for each");

// A counter's bits in the operand of an instruction that lists counters by name.
struct listed_field {
    const char *name; // NULL if the instruction has no such counter.
    struct bit_range low, high;
};

static struct listed_field listed_field(const struct target *target, enum notation notation, enum counter counter)
{
    FOR_ROWS (wait_counter, row)
        if (notation == NOTATION_WAITCNT && row->counter == counter && target_meets(target, row->when))
            return (struct listed_field){row->name, row->bits, {row->high, row->high_bits}};
    FOR_ROWS (dependency_counter, row)
        if (notation == NOTATION_DEPCTR && row->counter == counter && target_meets(target, row->when))
            return (struct listed_field){row->name, row->bits};
    return (struct listed_field){0};
}

static bool is_for(const struct wait_list_row *row, const struct target *target, const struct form *form)
{
    return row->mnemonic == form->mnemonic && target_meets(target, row->when);
}

struct form_counters counters_of_form(const struct target *target, const struct form *form)
{
    struct form_counters counters = {0};
    FOR_ROWS (event_of, row)
        if (target_meets(target, row->when) && selects_form(&row->which, form))
            counters.events |= UINT32_C(1) << (row - event_of_table);
    FOR_ROWS (wait_list, row)
        counters.waits |= is_for(row, target, form);
    FOR_ROWS (counter_wait, row)
        counters.waits |= row->mnemonic == form->mnemonic;
    FOR_ROWS (counter_drain, row)
        counters.waits |= selects_form(&row->which, form);
    for (size_t i = 0; i < form_layout(form)->modifier_count; i++)
        FOR_ROWS (counter_modifier, row)
            counters.waits |= layout_modifier(form_layout(form), i)->field == row->field;
    return counters;
}

enum memory_event memory_event_of(const struct form_counters *counters, const struct instruction *instruction,
                                  bool has_result)
{
    FOR_BITS (counters->events, number) {
        const struct event_of_row *row = &event_of_table[number];
        if (row->result != (has_result ? RESULT_TEST_NO : RESULT_TEST_YES) && passes_tests(&row->which, instruction))
            return row->event;
    }
    return MEMORY_EVENT_NONE;
}

// A field of all ones does not wait.
static void set_limit(struct wait *wait, enum counter counter, uint64_t value, unsigned width)
{
    if (value != low_mask(width))
        wait->limits[counter] = (uint8_t)value;
}

static void read_list(const struct target *target, enum notation notation, uint64_t operand, struct wait *wait)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const struct listed_field field = listed_field(target, notation, counter);
        if (field.name)
            set_limit(wait, counter, bits_of(operand, field.low) | bits_of(operand, field.high) << field.low.width,
                      (unsigned)field.low.width + field.high.width);
    }
}

struct wait wait_of(const struct target *target, const struct instruction *instruction)
{
    struct wait wait = no_wait();
    const uint64_t operand = get_field(instruction, FIELD_SIMM16);
    FOR_ROWS (wait_list, row)
        if (is_for(row, target, instruction->form))
            read_list(target, row->notation, operand, &wait);
    FOR_ROWS (counter_wait, row)
        if (row->mnemonic == instruction->form->mnemonic && target_meets(target, row->when))
            set_limit(&wait, row->counter, bits_of(operand, row->bits), row->bits.width);
    FOR_ROWS (counter_drain, row)
        FOR_BITS (target_meets(target, row->when) && selects(&row->which, instruction) ? row->counters : 0, counter)
            wait.limits[counter] = 0;
    FOR_ROWS (counter_modifier, row) {
        const struct slot *slot = find_modifier(form_layout(instruction->form), row->field);
        if (slot)
            set_limit(&wait, row->counter, get_value(instruction, slot), slot_width(slot));
    }
    return wait;
}

unsigned counter_capacity(const struct target *target, enum counter counter)
{
    FOR_ROWS (counter_wait, row)
        if (row->counter == counter && target_meets(target, row->when))
            return (unsigned)low_mask(row->bits.width);
    FOR_ROWS (wait_list, row) {
        const struct listed_field field = listed_field(target, row->notation, counter);
        if (field.name && target_meets(target, row->when))
            return (unsigned)low_mask((unsigned)field.low.width + field.high.width);
    }
    return 0;
}

static void append_list(struct buffer *out, const struct target *target, const struct wait_list_row *row,
                        struct wait *wait)
{
    const size_t start = out->size;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const char *name = wait->limits[counter] == NO_LIMIT ? NULL : listed_field(target, row->notation, counter).name;
        if (!name)
            continue;
        buffer_printf(out, "%s %s(%d)", out->size == start ? mnemonic_name(row->mnemonic).data : "", name,
                      wait->limits[counter]);
        wait->limits[counter] = NO_LIMIT;
    }
    buffer_fill(out, '\n', out->size > start);
}

void append_wait(struct buffer *out, const struct target *target, struct wait wait)
{
    const struct counter_wait_row *const table_end = counter_wait_table + COUNTER_WAIT_ROWS;
    FOR_ROWS (wait_list, row)
        if (target_meets(target, row->when))
            append_list(out, target, row, &wait);
    for (const struct counter_wait_row *first = counter_wait_table, *end; first < table_end; first = end) {
        bool is_wanted = target_meets(target, first->when);
        unsigned operand = 0;
        for (end = first; end < table_end && end->mnemonic == first->mnemonic; end++) {
            is_wanted &= wait.limits[end->counter] != NO_LIMIT;
            operand |= (unsigned)wait.limits[end->counter] << end->bits.low;
        }
        if (!is_wanted)
            continue;
        buffer_printf(out, end - first > 1 ? "%s %s0x%x\n" : "%s %s%u\n", mnemonic_name(first->mnemonic).data,
                      first->before, operand);
        for (const struct counter_wait_row *row = first; row < end; row++)
            wait.limits[row->counter] = NO_LIMIT;
    }
}
