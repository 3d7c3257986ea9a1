// What a code object is for: the triple's operating system, the code object version and the processor.
#ifndef WAVESMITH_OBJECT_IDENTITY_H
#define WAVESMITH_OBJECT_IDENTITY_H

#include "isa/target.h"
#include "object/elf/format.h"

enum { CODE_OBJECT_OLDEST = 2, CODE_OBJECT_DEFAULT = 6, CODE_OBJECT_NEWEST = 6 };

// The three fields of the ELF header that say so.
struct identity {
    uint8_t os_abi; // An enum os_abi.
    uint8_t abi_version;
    uint32_t flags;
};

// `version` is the code object version; it counts only for OS_ABI_HSA.
struct identity identity_of_target(const struct target *target, enum os_abi os_abi, unsigned version);

// Sets the processor, xnack and sramecc. False if the flags name no known processor; version 2 objects may name theirs
// only in a note, which elf_target() reads too.
bool identity_target(struct identity identity, struct target *target);

// Narrows *identity so that code for `other` runs wherever it does: "any" and xnack+ give xnack+. False, and no change,
// if the two exclude each other.
bool identity_combine(struct identity *identity, struct identity other);

// The code object version, or 0 if the object is not for HSA.
unsigned identity_version(struct identity identity);

// How a version 2 object names its target.
struct version2 {
    uint32_t major, minor, stepping;
};

// False if the version is no processor's.
bool version2_target(struct version2 version, struct target *target);

// Some processors have a second version number that means "with xnack".
struct version2 version2_with_xnack(struct version2 version);

// Reads "amdgcn-amd-amdhsa", "amdgcn--amdpal", "amdgpu9.42-amd-amdhsa", "amdgcn" and the like. False for another
// architecture.
bool triple_parse(struct slice triple, enum os_abi *os_abi);

// The processor that the triple's architecture implies, such as gfx942 for amdgpu9.42; NULL if there is none.
const struct processor *triple_processor(struct slice triple);

// Splits "amdgcn-amd-amdhsa--gfx906" before its target id, which may have dashes of its own. False if it is too short.
bool split_target_name(struct slice text, struct slice *triple, struct slice *id);

// "amdgcn-amd-amdhsa" and its kin.
const char *triple_name(enum os_abi os_abi);

#endif
