#include "ir/read.h"

#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/pc_sequence.h"

static void decode_function(struct ir_builder *builder, const struct function *function)
{
    const struct section_index *index = section_index(builder->program->code, function->section);
    size_t symbol = first_symbol_from(index, function->start);
    ir_begin_function(builder, function);
    struct instruction code;
    for (uint64_t at = function->start; at < function->end; at += code.size) {
        const uint64_t left = function->end - at;
        if (!decode_instruction(&builder->target, function->section->data + at, left, &code))
            code = (struct instruction){.size = (uint8_t)(left < 4 ? left : 4)};
        while (symbol < index->symbols.count && index->symbols.items[symbol]->value < at)
            symbol++;
        ir_append(builder, &code, (struct place){function->section, at})->has_symbol =
            symbol < index->symbols.count && index->symbols.items[symbol]->value == at;
    }
}

static void add_direct_jumps(struct ir_program *program)
{
    for (size_t i = 0; i < program->instructions.count; i++) {
        const struct ir_instruction *instruction = &program->instructions.items[i];
        struct destination destination;
        if (ir_has_trait(instruction, TRAIT_JUMPS) &&
            branch_destination(program->code, instruction->place, &instruction->code, &destination))
            ir_add_jump_to(program, instruction, destination);
    }
}

static void read_functions(struct memory *memory, const struct code_object *code, const struct function *first,
                           size_t count, const bool *is_wanted, struct ir_program *out)
{
    struct ir_builder builder;
    ir_start(&builder, memory, &code->target, out);
    out->code = code;
    for (size_t i = 0; i < count; i++)
        if (!first[i].is_data && (!is_wanted || is_wanted[i]))
            decode_function(&builder, &first[i]);
    add_direct_jumps(out);
    ir_link(out);
    add_indirect_jumps(out);
}

void ir_read(struct memory *memory, const struct code_object *code, const bool *functions, struct ir_program *out)
{
    read_functions(memory, code, code->functions.items, code->functions.count, functions, out);
}

void ir_read_function(struct memory *memory, const struct code_object *code, const struct function *function,
                      struct ir_program *out)
{
    read_functions(memory, code, function, 1, NULL, out);
}
