#include "ir/addresses.h"

#include "ir/build.h"
#include "ir/pc_sequence.h"

enum { MOST_ADDRESS_HALVES = 32 };

// A scalar register that holds one half of a known address.
struct address_half {
    int home;
    bool is_high;
    uint64_t born;  // The offset after the sequence that made the address; both halves have the same.
    uint64_t since; // The offset after the instruction that put it in this register.
    struct destination destination;
};

struct builder {
    struct ir_program *program;
    struct target target;
    struct address_half halves[MOST_ADDRESS_HALVES];
    size_t half_count;
};

static const struct address_half *half_in(const struct builder *builder, int home)
{
    for (size_t i = 0; i < builder->half_count; i++)
        if (builder->halves[i].home == home)
            return &builder->halves[i];
    return NULL;
}

// The low half, if the operand is a pair that holds a whole address.
static const struct address_half *address_in(const struct builder *builder, const struct operand *operand)
{
    const struct address_half *low = operand->count == 2 ? half_in(builder, scalar_register(operand)) : NULL;
    const struct address_half *high = low ? half_in(builder, low->home + 1) : NULL;
    return high && !low->is_high && high->is_high && low->born == high->born ? low : NULL;
}

static void remember(struct builder *builder, struct address_half half, unsigned count)
{
    for (; count && builder->half_count < MOST_ADDRESS_HALVES; count--, half.home++, half.is_high = true)
        builder->halves[builder->half_count++] = half;
}

// A sequence's result is noted at its first instruction, so what the sequence itself writes is not counted.
static void forget_written(struct builder *builder, uint64_t offset, const struct operand *operand)
{
    const int first = scalar_register(operand);
    if (!(operand->flags & OPERAND_WRITTEN) || first == NO_SCALAR_REGISTER)
        return;
    for (size_t i = builder->half_count; i-- > 0;) {
        const struct address_half *half = &builder->halves[i];
        if (half->home >= first && half->home < first + operand->count && half->since <= offset)
            builder->halves[i] = builder->halves[--builder->half_count];
    }
}

// Where paths join, an address is still known if every path has come through the place where it was set.
static void forget_bypassed(struct builder *builder, uint64_t source_offset)
{
    for (size_t i = builder->half_count; i-- > 0;)
        if (builder->halves[i].since > source_offset)
            builder->halves[i] = builder->halves[--builder->half_count];
}

// An address survives a move, and a GOT entry's address becomes the entry's value through a load.
static void follow_addresses(struct builder *builder, const struct ir_instruction *item)
{
    const struct instruction *instruction = &item->code;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = instruction_operands(&builder->target, instruction, operands);
    for (size_t i = 0; i < count && instruction_has_trait(instruction, TRAIT_INDIRECT); i++) {
        const struct address_half *address =
            operands[i].flags & OPERAND_READ ? address_in(builder, &operands[i]) : NULL;
        if (address && !address->destination.through_got) {
            ir_add_jump_to(builder->program, item, address->destination);
        }
    }

    const bool to_scalar = count >= 2 && scalar_register(&operands[0]) != NO_SCALAR_REGISTER;
    const bool moves = to_scalar && instruction_has_trait(instruction, TRAIT_MOVES);
    const bool loads = to_scalar && instruction_has_trait(instruction, TRAIT_LOADS) && operands[0].count == 2;
    const struct address_half *source = NULL;
    if (moves && operands[0].count == 1)
        source = half_in(builder, scalar_register(&operands[1]));
    else if (moves || loads)
        source = address_in(builder, &operands[1]);
    struct address_half copy = source ? *source : (struct address_half){0};
    for (size_t i = 0; i < count; i++)
        forget_written(builder, item->place.offset, &operands[i]);
    if (source && (moves || copy.destination.through_got)) {
        copy.home = scalar_register(&operands[0]);
        copy.since = item->place.offset + instruction->size;
        copy.destination.through_got &= moves;
        remember(builder, copy, operands[0].count);
    }
}

static void start_sequences(struct builder *builder, const struct function *function, const struct ir_instruction *item)
{
    struct pc_sequence sequences[MOST_PC_SEQUENCES];
    const size_t count = find_pc_sequences(&builder->target, function, item->place.offset, &item->code, sequences);
    for (const struct pc_sequence *sequence = sequences; sequence < sequences + count; sequence++) {
        const struct destination destination = pc_sequence_destination(builder->program->code, sequence);
        if (sequence->result != NO_SCALAR_REGISTER)
            remember(builder, (struct address_half){sequence->result, false, sequence->end, sequence->end, destination},
                     2);
        else
            ir_add_jump_to(builder->program, item, destination);
    }
}

void add_indirect_jumps(struct ir_program *program)
{
    const size_t direct = program->jumps.count;
    uint64_t *earliest_source = MEMORY_ARRAY(program->memory, uint64_t, program->blocks.count + 1);
    for (const struct ir_jump *jump = program->jumps.items + direct; direct && jump-- > program->jumps.items;)
        if (jump->to != NO_INSTRUCTION)
            earliest_source[ir_jump_target(program, jump)] = program->instructions.items[jump->from].place.offset + 1;
    struct builder builder = {program};
    FOR_BLOCKS (program, block) {
        if (block->starts_function) {
            function_target(program->code, block->function, &builder.target);
            builder.half_count = 0;
        }
        if (earliest_source[block - program->blocks.items])
            forget_bypassed(&builder, earliest_source[block - program->blocks.items] - 1);
        FOR_INSTRUCTIONS (program, block, item) {
            if (item->code.form && builder.half_count)
                follow_addresses(&builder, item);
            if (item->code.form && starts_pc_sequence(&item->code))
                start_sequences(&builder, block->function, item);
        }
    }
    if (program->jumps.count > direct)
        ir_link(program);
}
