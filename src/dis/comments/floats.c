// The value of a float literal, in the fewest digits that lead back to its bits.
#include "dis/comments/parts.h"

#include "base/bytes.h"
#include "base/plain_locale.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 17, REMEMBERED_FLOATS = 1021 };

struct float_format {
    unsigned exponent_bits, fraction_bits;
    int sure_digits; // Any number of so many digits survives the format.
};

static const struct float_format half = {5, 10, 3}, brain = {8, 7, 2}, single = {8, 23, 6}, twice = {11, 52, 15};

struct float_texts {
    struct float_text {
        uint64_t bits;
        uint8_t fraction_bits; // Tells the formats apart.
        uint8_t size;
        char text[MOST_DIGITS + sizeof "-0.e-308"];
    } recent[REMEMBERED_FLOATS];
};

struct float_texts *float_texts_create(struct memory *memory)
{
    return MEMORY_NEW(memory, struct float_texts);
}

// For a magnitude that is finite, or the one after the largest.
static long double value_of(struct float_format format, uint64_t magnitude)
{
    const uint64_t exponent = magnitude >> format.fraction_bits;
    long double value = (magnitude & low_mask(format.fraction_bits)) | (uint64_t)(exponent != 0)
                                                                           << format.fraction_bits;
    const int64_t power = (int64_t)(exponent + !exponent - low_mask(format.exponent_bits - 1) - format.fraction_bits);
    long double factor = power < 0 ? 0.5L : 2;
    for (uint64_t bits = (uint64_t)llabs(power); bits; bits >>= 1, factor *= factor)
        value *= bits & 1 ? factor : 1;
    return value;
}

static void spell_float(struct buffer *out, struct float_format format, uint64_t bits)
{
    const unsigned width = format.exponent_bits + format.fraction_bits;
    const uint64_t magnitude = bits & low_mask(width);
    const uint64_t infinity = low_mask(format.exponent_bits) << format.fraction_bits;
    buffer_append_text(out, bits >> width & 1 ? "-" : "");
    if (!magnitude || magnitude >= infinity) {
        buffer_append_text(out, !magnitude ? "0.0" : magnitude == infinity ? "inf" : "nan");
        return;
    }
    const long double value = value_of(format, magnitude);
    const long double least = (value_of(format, magnitude - 1) + value) / 2;
    const long double most = (value_of(format, magnitude + 1) + value) / 2;
    // A whole number reads best in full.
    const bool is_whole = value < 1e10L && value == (long double)(uint64_t)value;
    char text[MOST_DIGITS + sizeof "0.e-308"];
    const locale_t outer = uselocale(plain_locale());
    for (int digits = is_whole ? MOST_DIGITS : format.sure_digits; digits <= MOST_DIGITS; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, (double)value);
        const double read = is_whole ? 0 : strtod(text, NULL);
        if (is_whole || read == value || (read > least && read < most))
            break;
    }
    uselocale(outer);
    buffer_append_text(out, text);
    buffer_append_text(out, strpbrk(text, ".e") ? "" : ".0");
}

static void append_float(struct commentary *commentary, struct float_format format, uint64_t bits)
{
    struct buffer *out = &commentary->text;
    struct float_text *known = &commentary->floats->recent[bits % REMEMBERED_FLOATS];
    if (known->bits == bits && known->fraction_bits == format.fraction_bits) {
        buffer_append(out, known->text, known->size);
        return;
    }
    const size_t start = out->size;
    spell_float(out, format, bits);
    *known = (struct float_text){bits, (uint8_t)format.fraction_bits, (uint8_t)(out->size - start)};
    memcpy(known->text, out->data + start, known->size);
}

static void append_pair(struct commentary *commentary, struct float_format format, uint64_t bits)
{
    buffer_append_text(&commentary->text, "low ");
    append_float(commentary, format, bits);
    buffer_append_text(&commentary->text, ", high ");
    append_float(commentary, format, bits >> 16);
}

// A move does not say what its bits are, but the next instruction that reads its result may. NULL if none is near.
static const struct ir_operand *next_use(const struct ir_program *program, const struct ir_instruction *move,
                                         const struct ir_operand *result)
{
    enum { FARTHEST_USE = 64 };
    const struct ir_instruction *const end = program->instructions.items + program->instructions.count;
    for (const struct ir_instruction *next = move + 1; next < end && next - move <= FARTHEST_USE; next++) {
        if (next->block != next[-1].block && ir_block_of(program, next - 1)->next != next->block)
            break;
        bool is_overwritten = false;
        FOR_OPERANDS (program, next, operand) {
            if (!spans_overlap(operand->registers, result->registers))
                continue;
            if (uses_value(operand))
                return operand->registers.count == result->registers.count && !(operand->roles & ROLE(HIGH_HALF)) &&
                               !ir_has_trait(next, TRAIT_MIXES)
                           ? operand
                           : NULL;
            is_overwritten = true;
        }
        if (is_overwritten)
            break;
    }
    return NULL;
}

void append_float_literal(struct commentary *commentary, const struct ir_instruction *instruction,
                          const struct ir_operand *literal)
{
    const struct ir_program *program = commentary->program;
    const uint64_t bits = (uint64_t)literal->value;
    const struct ir_operand *result = ir_operands(program, instruction);
    const bool is_move = ir_has_trait(instruction, TRAIT_MOVES) && literal == result + 1 &&
                         4 * result->registers.count == instruction->code.literal_size;
    const struct ir_operand *operand = is_move ? next_use(program, instruction, result) : literal;
    // The type of a mixed source depends on op_sel_hi.
    if (!operand || ir_has_trait(instruction, TRAIT_MIXES))
        return;
    switch (operand->type) {
    case VALUE_TYPE_F16:
    case VALUE_TYPE_SCALAR_F16:
        append_float(commentary, half, bits);
        break;
    case VALUE_TYPE_BF16:
        append_float(commentary, brain, bits);
        break;
    case VALUE_TYPE_F32:
    case VALUE_TYPE_PK_F32:
        append_float(commentary, single, bits);
        break;
    case VALUE_TYPE_F64:
        append_float(commentary, twice, instruction->code.literal_size == 8 ? bits : bits << 32);
        break;
    case VALUE_TYPE_PK_F16:
    case VALUE_TYPE_SPLAT_F16:
        append_pair(commentary, half, bits);
        break;
    case VALUE_TYPE_PK_BF16:
        append_pair(commentary, brain, bits);
        break;
    default:
        break;
    }
}
