// Draws an instruction word by word, with a row for each run of bits:
//
//     word 0: 0xd5030003
//       110101..........................   31:26  fixed         0x35
//       ......0100000011................   25:16  opcode        0x103  v_add_f32
#include "codec/fields.h"
#include "codec/operands.h"
#include "reference/catalogue.h"
#include "reference/reference.h"
#include "syntax/print.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_BITS = 32 * INSTRUCTION_MAX_WORDS };

// Bits in a row that have the same `field` are one run.
struct bit_owner {
    const struct encoding_field *field;
    bool is_second_half;
};

struct drawing {
    const struct instruction *instruction;
    struct encoding_field fields[2][MOST_ENCODING_FIELDS];
    struct bit_owner owners[MOST_BITS];
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    size_t operand_count;
};

static const struct encoding_field *unnamed_field(const struct instruction *instruction, unsigned bit)
{
    static const struct encoding_field fixed = {"fixed", ""};
    static const struct encoding_field unused = {"unused", ""};
    static const struct encoding_field addresses = {"address list", ""};
    static const struct encoding_field literal = {"literal", ""};
    const struct layout *layout = form_layout(instruction->form);
    if (bit / 8 >= layout->size)
        return (int)bit / 8 >= instruction->size - instruction->literal_size ? &literal : &addresses;
    return layout->mask[bit / 32] >> (bit % 32) & 1 ? &fixed : &unused;
}

static void assign_bits(struct drawing *drawing)
{
    const struct instruction *instruction = drawing->instruction;
    for (unsigned bit = 0; bit < MOST_BITS; bit++)
        drawing->owners[bit] = (struct bit_owner){unnamed_field(instruction, bit), false};
    const struct form *halves[] = {instruction->form, instruction->second};
    for (size_t half = 0; half < 2 && halves[half]; half++) {
        const struct encoding_field *fields = drawing->fields[half];
        const size_t count = form_fields(halves[half], drawing->fields[half]);
        for (const struct encoding_field *field = fields; field < fields + count; field++)
            for (unsigned i = 0; i < field->bits.width; i++)
                drawing->owners[field->bits.low + i] = (struct bit_owner){field, half};
    }
}

static void write_operand(const struct operand *operand, struct buffer *out)
{
    static const char files[][5] = {
        [OPERAND_VGPR] = "v", [OPERAND_AGPR] = "a", [OPERAND_SGPR] = "s", [OPERAND_TTMP] = "ttmp"};
    if (operand->kind < COUNT_OF(files) && operand->count > 1)
        buffer_printf(out, "%s[%u:%d]", files[operand->kind], operand->index, operand->index + operand->count - 1);
    else if (operand->kind < COUNT_OF(files))
        buffer_printf(out, "%s%u", files[operand->kind], operand->index);
    else if (operand->kind == OPERAND_SPECIAL)
        buffer_printf(out, "%s%s", special_register_names[operand->index], operand->count > 1 ? " and the next" : "");
    else if (operand->kind == OPERAND_CONSTANT)
        buffer_printf(out, operand->value > LARGEST_INLINE ? "the constant 0x%" PRIx64 : "the constant %" PRId64,
                      operand->value);
    else if (operand->kind == OPERAND_LITERAL)
        buffer_append_text(out, "the literal");
    else if (operand->kind == OPERAND_BRANCH)
        buffer_printf(out, "%+" PRId64 " bytes from the next instruction", operand->value);
    else if (operand->kind == OPERAND_OFF)
        buffer_append_text(out, "off");
}

static void write_meaning(const struct drawing *drawing, struct bit_owner owner, struct buffer *out)
{
    if (*owner.field->part || owner.field->shift)
        return;
    if (strcmp(owner.field->name, "opcode") == 0)
        buffer_append_text(
            out, (owner.is_second_half ? instruction_second_mnemonic : instruction_mnemonic)(drawing->instruction));
    const char *separator = "";
    for (const struct operand *each = drawing->operands; each < drawing->operands + drawing->operand_count; each++) {
        if (strcmp(each->name, owner.field->name) != 0 || !(each->flags & OPERAND_SECOND_HALF) == owner.is_second_half)
            continue;
        buffer_append_text(out, separator);
        write_operand(each, out);
        separator = ", ";
    }
}

static void write_run(const struct drawing *drawing, struct piece run, struct buffer *out)
{
    buffer_append_text(out, "  ");
    const unsigned word_start = run.low & ~31U;
    for (unsigned bit = word_start + 32; bit-- > word_start;)
        buffer_append_char(out, bit - run.low >= run.width ? '.' : "01"[get_bit(drawing->instruction, bit)]);

    char place[16];
    if (run.width > 1)
        snprintf(place, sizeof place, "%d:%u", run.low + run.width - 1, run.low);
    else
        snprintf(place, sizeof place, "%u", run.low);
    const struct bit_owner owner = drawing->owners[run.low];
    const char *half = !drawing->instruction->second || !owner.field->bits.width ? ""
                       : owner.is_second_half                                    ? "y."
                                                                                 : "x.";
    char name[64];
    snprintf(name, sizeof name, owner.field->shift ? "%s%s%s >> %u" : "%s%s%s", half, owner.field->name,
             owner.field->part, owner.field->shift);
    buffer_printf(out, " %7s  %-16s 0x%-8x  ", place, name, get_piece(drawing->instruction, run));
    write_meaning(drawing, owner, out);
    while (out->data[out->size - 1] == ' ')
        out->size--;
    buffer_append_char(out, '\n');
}

void write_bit_fields(const struct target *target, const struct instruction *instruction, struct buffer *out)
{
    struct drawing *drawing = MEMORY_NEW(out->memory, struct drawing);
    drawing->instruction = instruction;
    drawing->operand_count = instruction_operands(target, instruction, drawing->operands);
    assign_bits(drawing);

    buffer_commit(out, print_instruction(target, instruction, (struct slice){0}, buffer_reserve(out, PRINT_CAPACITY)));
    buffer_append_char(out, '\n');
    for (unsigned word = 0; word < instruction->size / 4U; word++) {
        buffer_printf(out, "word %u: 0x%08x\n", word, instruction->words[word]);
        for (unsigned end = 32 * word + 32, low; end > 32 * word; end = low) {
            for (low = end - 1; low > 32 * word && drawing->owners[low - 1].field == drawing->owners[low].field;)
                low--;
            write_run(drawing, (struct piece){(uint8_t)low, (uint8_t)(end - low)}, out);
        }
    }
}
