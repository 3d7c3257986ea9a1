// Words for why a form did not take an instruction: the rule, and what would be right.
#ifndef WAVESMITH_CODEC_REFUSAL_H
#define WAVESMITH_CODEC_REFUSAL_H

#include "codec/encode.h"

// A message that is cut at its capacity. Zero-initialise to start.
struct message {
    char text[400];
    size_t size;
};

__attribute__((format(printf, 2, 3))) void message_add(struct message *message, const char *format, ...);

// `instruction` is as the encoder left it.
void describe_refusal(const struct target *target, const struct refusal *refusal, const struct instruction *instruction,
                      struct message *out);

// What an operand may be, as in "a VGPR or an inline constant".
void describe_slot(const struct target *target, const struct slot *slot, struct message *out);

// The form's operands and modifiers, as in "vdst, src0, src1 [clamp]".
void describe_form(const struct form *form, struct message *out);

// A set of processors, or those that have the mnemonic, as ranges: "gfx908, gfx90a to gfx950".
void describe_processors(const bool has[PROCESSOR_COUNT], struct message *out);
void describe_owners(size_t mnemonic, struct message *out);

#endif
