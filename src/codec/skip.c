// Finds branches without decoding the instructions between them, which is most of the work of finding labels.
#include "codec/plans.h"

static bool may_use_address(const struct target *target, uint32_t word)
{
    FOR_CANDIDATES (candidates_for(target, word, false), list)
        if (form_uses_address(&all_forms[list.first]))
            return true;
    return false;
}

static size_t step_at(const struct target *target, const char *bytes, size_t size, size_t at)
{
    struct instruction instruction;
    const size_t step = decode_instruction(target, bytes + at, size - at, &instruction);
    return step ? step : 4;
}

// Decoding comes to a place that no instruction reaches over, whichever of the words before it start one.
static size_t sure_start_before(const struct target *target, const char *bytes, size_t size, size_t start, size_t place)
{
    for (size_t at = place; at > start && place - at + 4 < INSTRUCTION_MAX_SIZE;) {
        at -= 4;
        if (at + step_at(target, bytes, size, at) > place)
            place = at;
    }
    return place;
}

size_t skip_to_address_use(const struct target *target, const void *bytes, size_t size)
{
    const bool *const prefixes = address_prefixes[target->processor->generation];
    size_t start = 0; // Of an instruction.
    for (size_t at = 0; at + 4 <= size; at += 4) {
        const uint32_t word = load32((const char *)bytes + at);
        if (!prefixes[word >> (32 - PREFIX_BITS)] || at < start || !may_use_address(target, word))
            continue;
        // The word may be the literal or the second word of something else.
        for (start = sure_start_before(target, bytes, size, start, at); start < at;)
            start += step_at(target, bytes, size, start);
        if (start == at)
            return at;
    }
    return size;
}
