// The symbols that describe the target, and those that count the registers that instructions have named.
#ifndef WAVESMITH_ASM_PREDEFINED_H
#define WAVESMITH_ASM_PREDEFINED_H

#include "asm/symbol.h"
#include "syntax/parse.h"

enum register_file { REGISTER_FILE_SGPR, REGISTER_FILE_VGPR, REGISTER_FILE_AGPR, REGISTER_FILE_COUNT };

// The counters are named .amdgcn.next_free_* from code object version 3 on, and .kernel.*_count before it.
enum counter_naming { COUNTERS_NEXT_FREE, COUNTERS_OF_KERNEL, COUNTER_NAMING_COUNT };

struct register_counters {
    struct asm_symbol *symbols[COUNTER_NAMING_COUNT][REGISTER_FILE_COUNT]; // NULL for one that is not defined.
    uint16_t reached[REGISTER_FILE_COUNT];                                 // No symbol of that file is below this.
    const struct parsed_instruction *parsing; // The instruction whose operands are being read, or NULL.
    bool may_fail;                            // A counter has been set to something that is no number.
};

// A source may turn out to be for an older code object than the options said. If `name`, which is undefined, is one of
// the older set, this defines it.
void predefine_on_demand(struct assembler *as, struct slice name);

// Raises the counters to the registers that the instruction names. False if a counter is no number.
bool count_registers(struct assembler *as, const struct parsed_instruction *parsed);

// Whether count_registers() has anything to do.
static inline bool raises_counters(const struct register_counters *counters, const struct parsed_instruction *parsed)
{
    return parsed->sgpr_end > counters->reached[REGISTER_FILE_SGPR] ||
           parsed->vgpr_end > counters->reached[REGISTER_FILE_VGPR] ||
           parsed->agpr_end > counters->reached[REGISTER_FILE_AGPR];
}

// The source is about to define the counter `old` again, and `symbol` takes the new value. The two may be the same.
void restart_counter(struct register_counters *counters, const struct asm_symbol *old, struct asm_symbol *symbol);

// Starts the .kernel.*_count symbols again, as each .amdgpu_hsa_kernel does.
void asm_start_kernel_counts(struct assembler *as);

#endif
