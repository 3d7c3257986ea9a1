// The instruction tables by processor, whatever its modes: what the instruction reference is written from.
#ifndef WAVESMITH_REFERENCE_CATALOGUE_H
#define WAVESMITH_REFERENCE_CATALOGUE_H

#include "base/buffer.h"
#include "isa/forms.h"

// In its default modes.
bool processor_has(const struct processor *processor, enum feature feature);

enum wave_sizes { WAVE32 = 1, WAVE64 = 2 };

// Sets of enum wave_sizes: those that the processor has, and those in which it has the form.
unsigned processor_wave_sizes(const struct processor *processor);
unsigned form_wave_sizes(const struct processor *processor, const struct form *form);

// Steps through the forms that the name gives on the processor. Start with NULL; it ends with NULL.
const struct form *next_form(const struct processor *processor, size_t mnemonic, const struct form *previous);

#define FOR_FORMS_ON(processor, mnemonic, each)                                                                        \
    for (const struct form *each = NULL; ((each) = next_form(processor, mnemonic, each));)

// Whether the processor has the instruction under this name, and not only as an alias.
bool is_own_name(const struct processor *processor, size_t mnemonic);

// Whether the processor takes `other` as an alias of the instruction that it calls `mnemonic`.
bool is_alias_of(const struct processor *processor, size_t other, size_t mnemonic);

// The mnemonics that the processor takes only as aliases.
struct alias_list {
    VECTOR(uint16_t) mnemonics;
};

struct alias_list aliases_on(struct memory *memory, const struct processor *processor);

// All MNEMONIC_COUNT mnemonics, in the order of their names.
const uint16_t *sorted_mnemonics(struct memory *memory);

// `pattern` is a shell pattern, or NULL for all.
bool mnemonic_matches(const char *pattern, size_t mnemonic);

// An operand's or a modifier's name.
const char *slot_label(const struct slot *slot);

uint32_t form_opcode(const struct form *form);

// A run of bits of an encoding, such as "vdst", "src0" with the part ".neg", or bits 2 and up of "bitop3".
struct encoding_field {
    const char *name, *part;
    struct piece bits;
    unsigned shift; // Where the run's lowest bit goes in the field's value.
};

enum { MOST_ENCODING_FIELDS = 2 + (MAX_OPERANDS + MAX_MODIFIERS) * (MAX_PIECES + 7) };

// Where runs overlap, the later one has the finer meaning.
size_t form_fields(const struct form *form, struct encoding_field out[MOST_ENCODING_FIELDS]);

#endif
