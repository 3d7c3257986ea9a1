// Finds a code object's kernels through their descriptors, and cuts its code into functions.
#ifndef WAVESMITH_OBJECT_KERNELS_H
#define WAVESMITH_OBJECT_KERNELS_H

#include "object/code_object.h"
#include "object/descriptor.h"
#include "object/kernel_code.h"

enum { KERNEL_ENTRY_ALIGNMENT = 256 };

// NAME.kd, with room for a descriptor after it.
bool is_descriptor_symbol(const struct object_symbol *symbol);

// What a descriptor holds in the bits of a row of descriptor_field_table.
uint32_t descriptor_bits(const char *bytes, size_t field);

// A field of the kernel's descriptor, named as its directive is, or `absent` if the target lacks it. The two kinds of
// descriptor have their register words at the same place, so the directives' fields describe both.
uint64_t kernel_field(const struct target *target, const struct kernel *kernel, const char *name, uint64_t absent);

// Where firmware that preloads a kernel's arguments enters it, past the code that loads them; or 0.
uint64_t preloaded_entry(const struct code_object *code, const struct function *function);

// Takes either kind of descriptor: they keep the wave size in the same bit.
bool descriptor_is_wave64(const struct target *target, const char *bytes);

// Fills code->kernels, code->functions and each section's functions. The sections must have been indexed.
void find_kernels_and_functions(struct code_object *code);

// What .p2align fills code with. The target may lack a processor.
uint32_t code_padding_word(const struct target *target);

// In bytes.
uint32_t largest_lds_symbol(const struct target *target);

#endif
