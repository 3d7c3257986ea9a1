#include "ir/read.h"

#include "base/bytes.h"
#include "ir/address/addresses.h"
#include "ir/build.h"

enum { RECENT_BITS = 12 };

// Code repeats itself, and an instruction that has been described lately need not be described again.
struct reader {
    struct ir_builder builder;
    uint32_t recent[1 << RECENT_BITS]; // Numbers of instructions plus one, by a hash of their words.
    uint32_t first_alike;              // No earlier instruction counts: it may have another wave size.
};

static struct ir_instruction *append(struct reader *reader, const struct instruction *code, struct place place)
{
    struct ir_program *program = reader->builder.program;
    const uint64_t key = load64(code->words) & low_mask(code->size > 4 ? 64 : 32);
    uint32_t *recent = &reader->recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    const struct ir_instruction *like =
        *recent > reader->first_alike ? &program->instructions.items[*recent - 1] : NULL;
    const bool is_same = like && like->code.form == code->form && like->code.size == code->size &&
                         !memcmp(like->code.words, code->words, code->size);
    *recent = (uint32_t)program->instructions.count + 1;
    return is_same ? ir_append_again(program, like, place) : ir_append(&reader->builder, code, place);
}

static void decode_function(struct reader *reader, const struct function *function)
{
    struct ir_builder *builder = &reader->builder;
    if (function->wave64 != target_has(&builder->target, FEATURE_WAVE64))
        reader->first_alike = (uint32_t)builder->program->instructions.count;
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
        append(reader, &code, (struct place){function->section, at})->has_symbol =
            symbol < index->symbols.count && index->symbols.items[symbol]->value == at;
    }
}

// A jump that may also return stays a return, which leads to the most places.
static void add_indirect_jumps(struct ir_program *program, const struct function *function)
{
    struct addresses found = {0};
    find_addresses(program->memory, program->code, function, &found);
    for (size_t i = 0; i < found.jumps.count; i++) {
        const struct indirect_jump *jump = &found.jumps.items[i];
        const struct ir_instruction *from = ir_instruction_around(program, jump->place);
        if (!from || from->place.offset != jump->place.offset || jump->may_return)
            continue;
        program->instructions.items[ir_number(program, from)].never_runs = !jump->count && !jump->may_go_elsewhere;
        for (size_t j = 0; j < jump->count; j++)
            ir_add_jump_to(program, from, found.destinations.items[jump->first + j]);
    }
    free_addresses(program->memory, &found);
}

static void add_jumps(struct ir_program *program, const struct ir_function *function, size_t end)
{
    bool has_indirect = false;
    for (size_t i = function->first; i < end; i++) {
        const struct ir_instruction *instruction = &program->instructions.items[i];
        struct destination destination;
        if (!ir_has_trait(instruction, TRAIT_JUMPS))
            continue;
        if (branch_destination(program->code, instruction->place, &instruction->code, &destination))
            ir_add_jump_to(program, instruction, destination);
        else
            has_indirect = true;
    }
    if (has_indirect)
        add_indirect_jumps(program, function->function);
}

static void read_functions(struct memory *memory, const struct code_object *code, const struct function *first,
                           size_t count, const bool *is_wanted, struct ir_program *out)
{
    struct reader reader;
    memset(reader.recent, 0, sizeof reader.recent);
    reader.first_alike = 0;
    ir_start(&reader.builder, memory, &code->target, out);
    out->code = code;
    for (size_t i = 0; i < count; i++)
        if (!first[i].is_data && (!is_wanted || is_wanted[i]))
            decode_function(&reader, &first[i]);
    for (size_t i = 0; i < out->functions.count; i++)
        add_jumps(out, &out->functions.items[i],
                  i + 1 < out->functions.count ? out->functions.items[i + 1].first : out->instructions.count);
    ir_link(out);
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

void ir_read_functions(struct memory *memory, const struct code_object *code, const struct function *first,
                       size_t count, struct ir_program *out)
{
    read_functions(memory, code, first, count, NULL, out);
}
