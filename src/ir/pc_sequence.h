// Address sequences: the instructions that add a distance to the program counter.
//
//     s_getpc_b64 s[0:1]           s_get_pc_i64 s[0:1]                  s_getpc_b64 s[0:1]
//     s_add_u32   s0, s0, LOW      s_add_nc_u64 s[0:1], s[0:1], WHOLE   s_add_i32   s2, LOW, 4
//     s_addc_u32  s1, s1, HIGH                                          s_add_u32   s0, s0, s2
//                                  s_add_pc_i64 WHOLE                   s_addc_u32  s1, s1, 0
//
// Other instructions may stand between them, and a backward sequence may subtract.
#ifndef WAVESMITH_IR_PC_SEQUENCE_H
#define WAVESMITH_IR_PC_SEQUENCE_H

#include "ir/ir.h"

// Names a 32-bit scalar register. The high half of a pair is the next number.
enum { NO_SCALAR_REGISTER = -1 };
int scalar_register(const struct operand *operand);

enum pc_part { PC_PART_LOW, PC_PART_HIGH, PC_PART_WHOLE };

// A literal that holds a part of the distance: that part of (negated ? -distance : distance), less `bias`.
struct pc_literal {
    uint64_t instruction; // The offset of the instruction that has it.
    uint64_t offset;      // Its own offset.
    int64_t bias;
    enum pc_part part;
    bool negated;
};

struct pc_sequence {
    struct place base;             // What the program counter was.
    int64_t distance;              // As the bytes have it, whatever relocation they may have.
    uint64_t end;                  // The offset after its last instruction.
    int result;                    // The low register of the sum; NO_SCALAR_REGISTER if it goes to the program counter.
    struct pc_literal literals[2]; // The low or whole one is first. A half that is an inline constant has none.
    size_t literal_count;
};

enum { MOST_PC_SEQUENCES = 4 };

static inline bool starts_pc_sequence(const struct instruction *instruction)
{
    return instruction_has_trait(instruction, TRAIT_READS_PC) || instruction_has_trait(instruction, TRAIT_ADDS_TO_PC);
}

// Looks a fixed number of instructions ahead of `first`, which is at `offset` in the function, and returns how many
// sequences start at it: several, if its result serves several sums; none, if it is used in some other way.
size_t find_pc_sequences(const struct target *target, const struct function *function, uint64_t offset,
                         const struct instruction *first, struct pc_sequence out[MOST_PC_SEQUENCES]);

struct destination pc_sequence_destination(const struct code_object *code, const struct pc_sequence *sequence);

// Where a direct branch or call at `place` goes. False if the instruction is none.
bool branch_destination(const struct code_object *code, struct place place, const struct instruction *instruction,
                        struct destination *out);

#endif
