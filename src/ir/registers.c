#include "ir/registers.h"

#include "base/digits.h"
#include "isa/generated_tables.h"

void append_shared_registers(struct buffer *out, struct span a, struct span b)
{
    static const struct {
        char prefix[5];
        uint16_t first;
    } files[] = {{"%", FIRST_NAMED}, {"ttmp", FIRST_TTMP}, {"s", FIRST_SGPR}, {"a", FIRST_AGPR}, {"v", FIRST_VGPR}};
    const int first = a.first > b.first ? a.first : b.first;
    const int last = (a.first + a.count < b.first + b.count ? a.first + a.count : b.first + b.count) - 1;
    if (first >= FIRST_HWREG && first < FIRST_NAMED) {
        buffer_printf(out, "hwreg(%d)", first - FIRST_HWREG);
    } else if (first >= FIRST_SPECIAL && first < FIRST_HWREG) {
        const char *name = special_register_names[first - FIRST_SPECIAL];
        buffer_append(out, name, strlen(name) - (last > first ? strlen("_lo") : 0));
    } else {
        size_t file = 0;
        while (files[file].first > first)
            file++;
        char *end = buffer_reserve(out, sizeof "ttmp[:]" + (size_t)2 * DIGITS_CAPACITY);
        end = stpcpy(end, files[file].prefix);
        if (last > first) {
            *end++ = '[';
            end = put_signed(end, first - files[file].first);
            *end++ = ':';
            end = put_signed(end, last - files[file].first);
            *end++ = ']';
        } else {
            end = put_signed(end, first - files[file].first);
        }
        buffer_commit(out, end);
    }
}
