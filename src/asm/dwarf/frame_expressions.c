// The .cfi_llvm_* directives that say where a register is saved on a GPU: in a pair of registers, in lanes of VGPRs, or
// for the active lanes only. Each becomes a DW_CFA_expression, with the operations of "DWARF Extensions for
// Heterogeneous Debugging".
#include "asm/directives/directive.h"
#include "asm/dwarf/dwarf.h"
#include "base/bytes.h"

#include <inttypes.h>

enum { CFA_EXPRESSION = 0x10, SHORT_REGISTER_LIMIT = 32 };

// DW_OP_*. Those named USER follow OP_LLVM_USER.
enum {
    OP_SWAP = 0x16,
    OP_REG0 = 0x50,
    OP_REGX = 0x90,
    OP_PIECE = 0x93,
    OP_DEREF_SIZE = 0x94,
    OP_BIT_PIECE = 0x9d,
    OP_LLVM_USER = 0xe9,
    USER_OFFSET_UCONST = 0x05,
    USER_CALL_FRAME_ENTRY_REG = 0x07,
    USER_SELECT_BIT_PIECE = 0x0c,
};

enum saved_in { REGISTER_PAIR, VECTOR_REGISTERS, VECTOR_OFFSET, VECTOR_REGISTER_MASK };

// A letter for each operand: 'r' is a register, 'n' a lane or a size in bits, 'm' the size of a mask, and 'o' an
// offset. The last three operands of .cfi_llvm_vector_registers may be repeated.
static const char operand_kinds[][6] = {[REGISTER_PAIR] = "rrnrn",
                                        [VECTOR_REGISTERS] = "rrnn",
                                        [VECTOR_OFFSET] = "rnrmo",
                                        [VECTOR_REGISTER_MASK] = "rrnrm"};

enum { LANE_OPERANDS = 3 };

static void append_operation(struct buffer *out, uint8_t operation, int64_t operand)
{
    buffer_append_char(out, (char)operation);
    append_leb(out, operand, false);
}

static void append_user_operation(struct buffer *out, uint8_t operation, int64_t operand)
{
    buffer_append_char(out, (char)OP_LLVM_USER);
    append_operation(out, operation, operand);
}

static void append_register(struct buffer *out, int64_t number)
{
    if (number < SHORT_REGISTER_LIMIT)
        buffer_append_char(out, (char)(OP_REG0 + number));
    else
        append_operation(out, OP_REGX, number);
}

static void append_bit_piece(struct buffer *out, int64_t size, int64_t offset)
{
    append_operation(out, OP_BIT_PIECE, size);
    append_leb(out, offset, false);
}

// `part` is a register and its size.
static void append_whole_register(struct buffer *out, const int64_t part[2])
{
    append_register(out, part[0]);
    if (part[1] % 8)
        append_bit_piece(out, part[1], 0);
    else
        append_operation(out, OP_PIECE, part[1] / 8);
}

// `part` is a register, a lane and the size of a lane.
static void append_lane(struct buffer *out, const int64_t part[LANE_OPERANDS], bool is_alone)
{
    const uint64_t offset = (uint64_t)part[1] * (uint64_t)part[2];
    append_register(out, part[0]);
    if (is_alone && part[2] % 8 == 0)
        append_user_operation(out, USER_OFFSET_UCONST, (int64_t)(offset / 8));
    else
        append_bit_piece(out, part[2], (int64_t)offset);
}

// Chooses lane by lane between the two places before it, by the value that the mask had when the function was entered.
static void append_selection(struct buffer *out, int64_t lane_size, int64_t mask, int64_t mask_size)
{
    append_user_operation(out, USER_CALL_FRAME_ENTRY_REG, mask);
    buffer_append(out, (const uint8_t[]){OP_DEREF_SIZE, (uint8_t)(mask_size / 8)}, 2);
    append_user_operation(out, USER_SELECT_BIT_PIECE, lane_size);
    append_leb(out, mask_size, false);
}

static void append_location(struct buffer *out, enum saved_in rule, const int64_t *operands, size_t count)
{
    switch (rule) {
    case REGISTER_PAIR:
        append_whole_register(out, operands + 1);
        append_whole_register(out, operands + 3);
        break;
    case VECTOR_REGISTERS:
        for (size_t i = 1; i < count; i += LANE_OPERANDS)
            append_lane(out, operands + i, count == 1 + LANE_OPERANDS);
        break;
    case VECTOR_OFFSET:
        append_register(out, operands[0]);
        buffer_append_char(out, OP_SWAP);
        append_user_operation(out, USER_OFFSET_UCONST, operands[4]);
        append_selection(out, operands[1], operands[2], operands[3]);
        break;
    case VECTOR_REGISTER_MASK:
        append_register(out, operands[0]);
        append_register(out, operands[1]);
        append_selection(out, operands[2], operands[3], operands[4]);
        break;
    }
}

static bool read_operand(struct assembler *as, char kind, int64_t *out)
{
    const char *where = asm_peek(as);
    if (!(kind == 'r' ? read_frame_register : asm_read_number)(as, out))
        return false;
    if (kind != 'o' && !fits_unsigned(*out, 32))
        return asm_error(as, where, "this must be 0 to %" PRIu32 ", not %" PRId64, UINT32_MAX, *out);
    if (kind == 'm' && (*out % 8 || *out / 8 > UINT8_MAX) && !as->options->allow_truncation)
        return asm_error(as, where, "a mask has a multiple of 8 bits up to 2040, not %" PRId64, *out);
    return true;
}

// .cfi_llvm_RULE register (',' operand)*
static bool handle_rule(struct assembler *as, int rule)
{
    struct frame *frame = require_frame(as);
    if (!frame)
        return false;
    struct frame_state *state = &as->frames;
    state->operands.count = 0;
    for (const char *kind = operand_kinds[rule]; *kind;) {
        if (state->operands.count && !asm_expect(as, ','))
            return false;
        if (!read_operand(as, *kind++, VECTOR_PUSH(as->memory, state->operands)))
            return false;
        if (!*kind && rule == VECTOR_REGISTERS && *asm_peek(as) == ',')
            kind -= LANE_OPERANDS;
    }
    if (!asm_expect_end(as))
        return false;
    list_frame_directive(as, state->operands.items, state->operands.count);
    asm_list(as, "\n");
    as->message.size = 0;
    append_location(&as->message, (enum saved_in)rule, state->operands.items, state->operands.count);
    append_operation(&state->program, CFA_EXPRESSION, state->operands.items[0]);
    append_leb(&state->program, (int64_t)as->message.size, false);
    buffer_append_slice(&state->program, buffer_slice(&as->message));
    end_frame_step(as, frame);
    return true;
}

const struct directive debug_frame_expression_directives[] = {
    {".cfi_llvm_register_pair", handle_rule, REGISTER_PAIR},
    {".cfi_llvm_vector_registers", handle_rule, VECTOR_REGISTERS},
    {".cfi_llvm_vector_offset", handle_rule, VECTOR_OFFSET},
    {".cfi_llvm_vector_register_mask", handle_rule, VECTOR_REGISTER_MASK},
    {0},
};
