// Reads and writes a slot's bits in an instruction.
#ifndef WAVESMITH_CODEC_FIELDS_H
#define WAVESMITH_CODEC_FIELDS_H

#include "codec/instruction.h"
#include "isa/forms.h"

static inline bool get_bit(const struct instruction *instruction, unsigned bit)
{
    return instruction->words[bit / 32] >> (bit % 32) & 1;
}

static inline void set_bit(struct instruction *instruction, unsigned bit, bool on)
{
    instruction->words[bit / 32] |= (uint32_t)on << (bit % 32);
}

// No piece crosses from one word into the next.
static inline uint32_t get_piece(const struct instruction *instruction, struct piece piece)
{
    return (uint32_t)(instruction->words[piece.low / 32] >> (piece.low % 32) & ((UINT64_C(1) << piece.width) - 1));
}

static inline void put_piece(struct instruction *instruction, struct piece piece, uint32_t value)
{
    const uint32_t mask = (uint32_t)(((UINT64_C(1) << piece.width) - 1) << (piece.low % 32));
    uint32_t *word = &instruction->words[piece.low / 32];
    *word = (*word & ~mask) | (value << (piece.low % 32) & mask);
}

static inline unsigned slot_width(const struct slot *slot)
{
    return (unsigned)slot->pieces[0].width + slot->pieces[1].width + slot->pieces[2].width + slot->pieces[3].width;
}

static inline uint32_t get_value(const struct instruction *instruction, const struct slot *slot)
{
    uint32_t value = get_piece(instruction, slot->pieces[0]);
    for (unsigned i = 1, shift = 0; i < MAX_PIECES && slot->pieces[i].width; i++) {
        shift += slot->pieces[i - 1].width;
        value |= get_piece(instruction, slot->pieces[i]) << shift;
    }
    return value;
}

static inline void put_value(struct instruction *instruction, const struct slot *slot, uint64_t value)
{
    for (unsigned i = 0; i < MAX_PIECES && slot->pieces[i].width; value >>= slot->pieces[i++].width)
        if (slot->pieces[i].low != NO_BIT)
            put_piece(instruction, slot->pieces[i], (uint32_t)value);
}

static inline bool is_signed_slot(const struct slot *slot)
{
    return slot->notation == NOTATION_SIGNED || slot->notation == NOTATION_SIGNED_HEX;
}

// The number that an immediate operand or a modifier stands for.
static inline int64_t get_number(const struct instruction *instruction, const struct slot *slot)
{
    const uint32_t value = get_value(instruction, slot);
    if (slot->flags & SLOT_STEP)
        return (int64_t)value - slot->initial;
    return is_signed_slot(slot) && slot->pieces[0].width ? sign_extend(value, slot_width(slot)) : value;
}

// 0 if the instruction's form has no such field.
static inline uint32_t get_field(const struct instruction *instruction, enum field field)
{
    const struct slot *slot = find_slot(form_layout(instruction->form), field);
    return slot ? get_value(instruction, slot) : 0;
}

// The operand code in a register slot: below VGPR_CODE a scalar register or a constant, and from there a VGPR or AGPR.
static inline unsigned get_code(const struct instruction *instruction, const struct slot *slot)
{
    unsigned code = (get_piece(instruction, slot->pieces[0]) << slot->shift) + slot->base;
    if (!(slot->flags & SLOT_INDIRECT))
        return code;
    if (slot->given != NO_BIT && !get_bit(instruction, slot->given))
        return VCC_CODE;
    if (slot->flags & SLOT_HALF_IN_INDEX && code >= VGPR_CODE)
        code &= ~(unsigned)LOW_VGPR_COUNT;
    if (slot->parity != NO_BIT)
        code |= !get_bit(instruction, slot->parity);
    return code - VGPR_CODE * (unsigned)get_bit(instruction, slot->scalar);
}

static inline bool is_agpr(const struct instruction *instruction, const struct slot *slot)
{
    return get_bit(instruction, slot->acc) || (slot->accepts & (CLASS(AGPR) | CLASS(VGPR))) == CLASS(AGPR);
}

// How many registers the operand has on the target, before any modifier has its say.
static inline unsigned fixed_count(const struct target *target, const struct slot *slot)
{
    return slot->flags & SLOT_WAVE_SIZED && target_has(target, FEATURE_WAVE64) ? slot->wave64_count : slot->count;
}

unsigned varying_count(const struct target *target, const struct instruction *instruction, const struct slot *slot);

// How many registers the operand has in this instruction; 0 for a buffer address that is `off`.
static inline unsigned register_count(const struct target *target, const struct instruction *instruction,
                                      const struct slot *slot)
{
    return slot->flags & SLOT_VARIES ? varying_count(target, instruction, slot) : slot->count;
}

// Whether the operand is a prefetch's offset, which may be a distance between labels that come later.
static inline bool is_prefetch_offset(const struct form *form, const struct slot *slot)
{
    const enum operation operation = slot->field == FIELD_OFFSET ? form_operation(form) : OPERATION_COUNT;
    return operation == OPERATION_S_PREFETCH_INST || operation == OPERATION_S_PREFETCH_INST_PC_REL ||
           operation == OPERATION_S_PREFETCH_DATA || operation == OPERATION_S_PREFETCH_DATA_PC_REL;
}

// Where that offset lies in its instruction, in bytes.
enum { PREFETCH_FIELD_OFFSET = 4, PREFETCH_FIELD_SIZE = 3 };

static inline uint64_t get_literal(const struct instruction *instruction)
{
    const uint32_t *literal = &instruction->words[(instruction->size - instruction->literal_size) / 4];
    return instruction->literal_size == 8 ? load64(literal) : *literal;
}

// Whether a source of a mixed-precision instruction is read as 32 bits. `index` is the operand's.
static inline bool is_mixed_as_32_bits(const struct instruction *instruction, size_t index)
{
    return form_has_trait(instruction->form, TRAIT_MIXES) &&
           !(get_field(instruction, FIELD_OP_SEL_HI) >> (index - 1) & 1);
}

// In a compressed export each register holds two sources, so the four of the text are two fields, each shown twice.
static inline const struct slot *export_register_slot(const struct instruction *instruction, const struct slot *slot)
{
    if (!get_field(instruction, FIELD_COMPR))
        return slot;
    return find_slot(form_layout(instruction->form), slot->given < 2 ? FIELD_SRC0 : FIELD_SRC1);
}

#endif
