// Processors, and a target: one processor with its modes chosen.
#ifndef WAVESMITH_ISA_TARGET_H
#define WAVESMITH_ISA_TARGET_H

#include "base/slice.h"
#include "isa/generated_enums.h"

#include <stdint.h>

// Visits the rows of a `table` of isa/.
#define FOR_ROWS(name, each)                                                                                           \
    for (const struct name##_row *each = name##_table; (each) < name##_table + COUNT_OF(name##_table); (each)++)

enum { FEATURE_WORDS = (FEATURE_COUNT + 63) / 64, PROCESSOR_NAME_CAPACITY = 20 };

struct processor {
    char name[PROCESSOR_NAME_CAPACITY];
    uint8_t generation;
    uint8_t elf_machine; // The EF_AMDGPU_MACH value of e_flags.
    uint8_t major, minor, stepping;
    struct feature_set features;
};

// A feature of a target id: "gfx90a:xnack-" is OFF, and plain "gfx90a" is ANY.
enum setting { SETTING_UNSUPPORTED, SETTING_ANY, SETTING_OFF, SETTING_ON };

// What a scalar operand code means for an operand of some size.
struct scalar_code {
    uint8_t operand_class; // OPERAND_CLASS_COUNT if it means nothing.
    uint8_t register_row;  // One more than its row in register_table, or 0 if it has no name of its own.
};

// A plain value: copy it freely, and share it between threads.
struct target {
    const struct processor *processor;
    struct feature_set features; // The processor's, and the modes: FEATURE_WAVE64, FEATURE_TRUE16, FEATURE_CUMODE ...
    enum setting xnack, sramecc;
    bool holds[CONDITION_COUNT]; // Each condition of the description, worked out once.
    uint8_t sgpr_count, ttmp_code, ttmp_count;
    struct scalar_code scalar_codes[WIDTH_COUNT][256];
};

extern const struct processor processors[PROCESSOR_COUNT];

// Takes old names such as "fiji" too. NULL if there is no such processor.
const struct processor *processor_by_name(struct slice name);
const struct processor *processor_by_elf_machine(unsigned elf_machine);

// Whether a condition holds for the processor in its default modes.
bool processor_meets(const struct processor *processor, unsigned condition);

// The processor with LLVM's default modes.
void target_init(struct target *target, const struct processor *processor);

// Why a target was refused.
struct target_error {
    char message[200];
};

// `id` is a processor or a target id, as in -mcpu=gfx90a:sramecc+:xnack-.
bool target_parse_id(struct target *target, struct slice id, struct target_error *error);

// `list` is as in -mattr=+wavefrontsize64,-real-true16. Applies every attribute that it knows, even if it fails.
bool target_apply_attributes(struct target *target, struct slice list, struct target_error *error);

void target_set_feature(struct target *target, enum feature feature, bool on);

enum { TARGET_ID_CAPACITY = 48 };

// Writes the target id with a NUL after it, and returns `out`.
char *target_id(const struct target *target, char out[TARGET_ID_CAPACITY]);

static inline bool target_has(const struct target *target, enum feature feature)
{
    return (target->features.words[feature / 64] >> (feature % 64)) & 1;
}

// `condition` comes from a `when` column of a table in isa/.
static inline bool target_meets(const struct target *target, unsigned condition)
{
    return target->holds[condition];
}

#endif
