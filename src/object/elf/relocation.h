// What each type of relocation computes, and where it puts the result.
#ifndef WAVESMITH_OBJECT_ELF_RELOCATION_H
#define WAVESMITH_OBJECT_ELF_RELOCATION_H

#include "object/elf/format.h"

#include <stdbool.h>

enum relocation_formula {
    FORMULA_NONE,
    FORMULA_ABSOLUTE, // symbol + addend
    FORMULA_RELATIVE, // symbol + addend - place
    FORMULA_GOT,      // the symbol's GOT entry + addend - place
    FORMULA_DYNAMIC,  // Only a loader applies it.
};

struct relocation_kind {
    char name[24];   // "R_AMDGPU_ABS64"
    uint8_t formula; // An enum relocation_formula.
    uint8_t size;    // Of the field, in bytes.
};

// NULL for a number that is no type of relocation.
const struct relocation_kind *relocation_kind(uint32_t type);

// Puts the formula's result into the field at `place`. False if it does not fit; the field then has its low bits.
bool relocation_store(enum relocation_type type, uint64_t value, char *place);

// The addend of an SHT_REL relocation lives in its field.
void relocation_store_addend(enum relocation_type type, int64_t addend, char *place);
int64_t relocation_load_addend(enum relocation_type type, const char *place);

#endif
