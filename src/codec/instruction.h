// This folder turns bytes into instructions and back. An instruction is its bits, and the form that says what they
// mean.
//
// The decoder picks a few candidate forms by prefix and opcode, and takes the first whose bits fit (decode.h). The
// encoder fits operands to a form's slots (encode.h), and then checks the rules of the whole instruction (rules.h).
// Operands are read from the bits on demand (fields.h, operands.h), so none is ever lost.
#ifndef WAVESMITH_CODEC_INSTRUCTION_H
#define WAVESMITH_CODEC_INSTRUCTION_H

#include "isa/target.h"

enum { INSTRUCTION_MAX_WORDS = 5, INSTRUCTION_MAX_SIZE = 4 * INSTRUCTION_MAX_WORDS };

// The words are the whole state, so no bit is ever lost. The caller owns it.
struct instruction {
    const struct form *form;
    const struct form *second;                 // The other half of a dual-issue instruction, or NULL.
    uint32_t words[INSTRUCTION_MAX_WORDS + 2]; // Two spare words let a field be read with one load.
    uint8_t size;                              // In bytes, with the literal.
    uint8_t literal_size;                      // 0, 4 or 8. The literal is the last bytes of the instruction.
    uint8_t address_count; // Before gfx10 an image's address size is not encoded: the size in the text, or 0.
};

// Returns the size; 0 if the bytes are no instruction of the target, or end too soon.
size_t decode_instruction(const struct target *target, const void *bytes, size_t available, struct instruction *out);

// Decoding from `bytes` on, with 4 bytes skipped wherever there is no instruction, comes to the offset that this gives,
// and meets nothing before it that jumps or reads the PC. It gives `size` if there is nothing of the kind at all.
size_t skip_to_address_use(const struct target *target, const void *bytes, size_t size);

// The name without an encoding suffix such as _e32. For a dual-issue instruction, that of the first half.
const char *instruction_mnemonic(const struct instruction *instruction);

const char *instruction_second_mnemonic(const struct instruction *instruction); // NULL unless dual-issue.

// "_e32", "_e64_dpp" ..., or "" for a form that has none. With the mnemonic, it chooses the form when parsed.
const char *instruction_suffix(const struct instruction *instruction);

// Classes and traits are declared in isa/traits.isa.
enum instruction_class instruction_class(const struct instruction *instruction);
bool instruction_has_trait(const struct instruction *instruction, enum trait trait);

// If the instruction has a PC-relative target, gives its distance in bytes from the end of the instruction.
bool instruction_branch_distance(const struct instruction *instruction, int64_t *distance);

struct named_modifier {
    const char *name;
    int64_t value;
};

enum { INSTRUCTION_MAX_MODIFIERS = 20 };

// Lists every modifier of the form in the order of the text, at its default too, and returns how many there are.
size_t instruction_modifiers(const struct instruction *instruction,
                             struct named_modifier out[INSTRUCTION_MAX_MODIFIERS]);

#endif
