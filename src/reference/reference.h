// This folder writes the instruction reference. It goes through the forms of each processor (catalogue.h), makes a text
// for each, and merges the processors whose texts are the same (grouping.h).
//
// Where a function takes a processor, NULL stands for all of them.
#ifndef WAVESMITH_REFERENCE_REFERENCE_H
#define WAVESMITH_REFERENCE_REFERENCE_H

#include "base/buffer.h"
#include "codec/instruction.h"
#include "object/metadata/metadata.h"
#include "reference/catalogue.h"

// An instruction's forms, operands and modifiers, and the processors that have each.
void write_instruction_page(const struct target *target, size_t mnemonic, struct buffer *out);

// These two write a line for each finding, and return how many there are.
size_t write_matches(const struct processor *processor, const char *pattern, struct buffer *out);
size_t write_gated_forms(const struct processor *chosen, enum feature feature, struct buffer *out);

// Some features only change how a form is read or checked.
bool gates_forms(enum feature feature);

// The instructions that are new, gone and renamed.
void write_differences(const struct processor *from, const struct processor *to, struct buffer *out);

void write_processors(struct buffer *out);

// Every bit of the instruction, with the field that it belongs to.
void write_bit_fields(const struct target *target, const struct instruction *instruction, struct buffer *out);

// All that is known of an instruction that is the processor's own. docs/instruction-reference.md has the schema.
struct metadata instruction_tree(struct memory *memory, const struct processor *processor, size_t mnemonic,
                                 const struct alias_list *aliases);

#endif
