// The checks of a launch: that the runtime can load and find a kernel, and that the kernel gets at its start what its
// code needs. isa/launch.isa has the facts.
#ifndef WAVESMITH_CHECK_LAUNCH_LAUNCH_H
#define WAVESMITH_CHECK_LAUNCH_LAUNCH_H

#include "check/checks.h"
#include "object/figures.h"

// The registers that a descriptor has the hardware set.
struct entry_state {
    struct span set[24];
    size_t set_count;
    uint16_t homes[ENTRY_VALUE_COUNT]; // The register that has each, or NO_HOME.
    unsigned next_sgpr;                // The first after those that are set.
    unsigned id_width;                 // Of each work-item id in v0; 0 unless they are packed.
    unsigned last_id;                  // 0 if only x is enabled, 1 with y, and 2 with z.
};

enum { NO_HOME = UINT16_MAX };

struct entry_state entry_state_of(const struct target *target, const struct kernel *kernel);

// Whether LLVM's code generator has written the kernel's metadata.
bool is_compiled(const struct code_object *code, const struct kernel *kernel);

void check_unset_registers(const struct ir_program *program, struct findings *findings);

// Loads past the arguments, and work-item ids that are not enabled. `scratch_accesses` gets, by the index of a kernel,
// the first instruction that goes through the buffer of its scratch.
void check_entry_values(const struct ir_program *program, const struct ir_instruction **scratch_accesses,
                        struct findings *findings);

// LDS and scratch that are used and not asked for.
void check_segments(const struct ir_program *program, const struct ir_instruction *const *scratch_accesses,
                    struct findings *findings);

void check_barriers(const struct ir_program *program, struct findings *findings);

// What ROCm's loader would refuse or not find.
void check_loading(const struct code_object *code, struct findings *findings);

// The arguments and the workgroup size in a kernel's metadata.
void check_dispatch(const struct target *target, const struct kernel *kernel, struct findings *findings);

// Code for one wave size under a descriptor for the other. The first goes by the assembler's word, and the second by
// what the code does with EXEC.
void check_assembled_wave_size(const struct code_object *code, struct findings *findings);
void check_exec_width(const struct ir_program *program, struct findings *findings);

#endif
