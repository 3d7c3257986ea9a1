// amd_kernel_code_t, the header of a kernel in version 2 code objects and under Mesa. isa/kernel_code.isa has the
// fields.
#ifndef WAVESMITH_OBJECT_KERNEL_CODE_H
#define WAVESMITH_OBJECT_KERNEL_CODE_H

#include "isa/generated_tables.h"
#include "object/elf/format.h"

enum { KERNEL_CODE_SIZE = 256 };

// The field with that name or alias, or NULL.
const struct kernel_code_field_row *kernel_code_field_named(struct slice name);

// What an empty .amd_kernel_code_t block gives.
void kernel_code_init(const struct target *target, enum os_abi os_abi, char out[KERNEL_CODE_SIZE]);

int64_t kernel_code_get(const char header[KERNEL_CODE_SIZE], const struct kernel_code_field_row *field);

// Keeps the low bits of the value. False if it had others.
bool kernel_code_set(char header[KERNEL_CODE_SIZE], const struct kernel_code_field_row *field, int64_t value);

// The wave size, 32 or 64, that this value of the field stands for; 0 if it stands for none.
int kernel_code_wave_size(const struct kernel_code_field_row *field, int64_t value);

#endif
