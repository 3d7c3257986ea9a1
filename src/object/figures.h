// The figures that a kernel's descriptor and its metadata both give: registers, LDS, scratch and arguments.
#ifndef WAVESMITH_OBJECT_FIGURES_H
#define WAVESMITH_OBJECT_FIGURES_H

#include "object/kernels.h"
#include "object/metadata/metadata.h"
#include "object/occupancy.h"

struct register_counts {
    unsigned vgprs, agprs, sgprs;
    unsigned vectors; // Where the two kinds share one file, both together; else the same as `vgprs`.
};

enum { NO_REGISTER_LIMIT = UINT16_MAX };

// What the hardware gives the kernel. `sgprs` includes those that hold VCC and its kin.
struct register_counts allocated_registers(const struct target *target, const struct kernel *kernel);

// The same with `vectors` cut to a count that the descriptor has rounded up.
struct register_counts registers_within(const struct target *target, struct register_counts allocated,
                                        unsigned vectors);

// A size in bytes, under its two names.
struct shared_size {
    const char *directive; // Without ".amdhsa_".
    const char *key;
    const char *what;
    bool may_be_unstated; // 0 in the descriptor says nothing.
};

enum { SHARED_LDS, SHARED_SCRATCH, SHARED_KERNARGS, SHARED_SIZE_COUNT };
extern const struct shared_size shared_sizes[SHARED_SIZE_COUNT];

uint64_t size_in_descriptor(const struct target *target, const struct kernel *kernel, const struct shared_size *size);

// The runtime takes the metadata's size, if there is one.
uint64_t size_at_launch(const struct target *target, const struct kernel *kernel, const struct shared_size *size);

bool sizes_disagree(const struct target *target, const struct kernel *kernel, const struct shared_size *size);

// The target with the kernel's wave size and its CU mode.
void launch_target(const struct target *target, const struct kernel *kernel, struct target *out);

// What the hardware sets aside for a kernel that is not of version 2.
struct kernel_demands demands_of(const struct target *target, const struct kernel *kernel);

// Gives each kernel its entry in the object's documents.
void attach_metadata(struct code_object *code);

#endif
