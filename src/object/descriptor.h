// Kernel descriptors: the values of the .amdhsa_* directives to 64 bytes, and back. isa/descriptors.isa has the fields.
#ifndef WAVESMITH_OBJECT_DESCRIPTOR_H
#define WAVESMITH_OBJECT_DESCRIPTOR_H

#include "isa/generated_tables.h"

enum {
    DESCRIPTOR_SIZE = 64,
    DESCRIPTOR_ENTRY_OFFSET = 16, // Of the 8 bytes that hold the distance from the descriptor to the kernel's code.
    ACCUM_UNIT = 4,
    SHARED_VGPR_UNIT = 8,
};

#define DESCRIPTOR_DIRECTIVE_PREFIX ".amdhsa_"

// Indexed like descriptor_field_table. Only the rows whose `when` holds for the target count.
struct descriptor_values {
    int64_t numbers[DESCRIPTOR_FIELD_ROWS];
    bool given[DESCRIPTOR_FIELD_ROWS];
};

struct descriptor_error {
    size_t field; // The directive at fault.
    char message[200];
};

// The target's field of that name, which lacks ".amdhsa_", or with that role. DESCRIPTOR_FIELD_ROWS if there is none.
size_t descriptor_field_named(const struct target *target, struct slice name);
size_t descriptor_field_with_role(const struct target *target, enum descriptor_role role);

// descriptor_field_named() for a field that is likely to be `first` or soon after.
size_t descriptor_field_from(const struct target *target, struct slice name, size_t first);

bool descriptor_field_is_required(size_t field);

// The value that was given, or else the one that the directive has when it is left out.
int64_t descriptor_value(const struct target *target, const struct descriptor_values *values, size_t field);

// Checks what can be said of one value without the others.
bool descriptor_check_value(const struct target *target, size_t field, int64_t value, struct descriptor_error *error);

// Leaves the entry offset 0. After an error `out` is what LLVM makes of values that it does not check: they run over
// into the neighbouring fields.
bool descriptor_encode(const struct target *target, const struct descriptor_values *values, char out[DESCRIPTOR_SIZE],
                       struct descriptor_error *error);

// Gives every field a value. They encode to the same bytes unless reserved bits are set or fields contradict each
// other.
void descriptor_decode(const struct target *target, const char bytes[DESCRIPTOR_SIZE], struct descriptor_values *out);

// How the target's descriptors count registers.
const struct descriptor_registers_row *descriptor_registers(const struct target *target);

// Whether xnack may be on.
bool may_replay(const struct target *target);

// The SGPRs that a kernel takes above its numbered ones, if it uses these special registers.
unsigned descriptor_extra_sgprs(const struct target *target, bool vcc, bool flat_scratch, bool xnack);

// The most that .amdhsa_next_free_sgpr can say of an allocation, with every special register reserved.
uint64_t most_numbered_sgprs(const struct target *target, uint64_t allocated);

#endif
