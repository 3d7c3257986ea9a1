// The integers of HSA metadata that are written as expressions.
//
// In a kernel's entry, the name of an .amdhsa_* directive stands for its value in that kernel's .amdhsa_kernel block.
#ifndef WAVESMITH_ASM_AMDGPU_METADATA_VALUES_H
#define WAVESMITH_ASM_AMDGPU_METADATA_VALUES_H

#include "asm/amdgpu/amdgpu.h"

struct computed_value {
    struct metadata *value;
    const struct expression *expression;
    struct slice key;
    struct slice descriptor; // The .symbol of the entry that it stands in; empty outside the kernels.
};

struct hsa_document {
    struct metadata *root;
    struct location start; // Of the YAML.
    VECTOR(struct computed_value) unknown;
};

// Parses the expressions, while `yaml` is still the text that is being read. False after an error.
bool read_metadata_expressions(struct assembler *as, struct hsa_document *document, struct slice yaml);

// Computes what can be known by now, and returns whether that is all. `is_last` reports what is left.
bool compute_metadata_values(struct assembler *as, struct hsa_document *document, bool is_last);

#endif
