#include "ir/program.h"

#include "base/search.h"

// By the calling convention, a function returns through this pair.
enum { RETURN_ADDRESS = FIRST_SGPR + 30 };

// The end of a block of a function's own graph.
struct block_end {
    const struct function *function;
    uint32_t step;
    enum flow_exit exit;
    struct destination destination;
};

struct builder {
    struct program *program;
    struct describer describer;
    VECTOR(struct block_end) ends;
    VECTOR(uint32_t) waiting;
};

static void add_function(struct builder *builder, const struct function *function)
{
    struct program *program = builder->program;
    struct flow_graph graph;
    flow_build(program->memory, program->code, function, &graph);
    if (program->uses.count + graph.instructions.count * INSTRUCTION_MAX_OPERANDS >= UINT32_MAX ||
        program->steps.count + graph.instructions.count >= UINT32_MAX)
        memory_fail(program->memory);
    const uint32_t base = (uint32_t)program->steps.count;
    builder->describer.vgpr_banks = 0;
    for (size_t i = 0; i < graph.instructions.count; i++) {
        struct step *step = VECTOR_PUSH(program->memory, program->steps);
        describe_step(&builder->describer, &graph.target, &graph.instructions.items[i].instruction, step);
        step->place = (struct place){function->section, graph.instructions.items[i].offset};
        program->groups |= step->groups;
    }
    for (size_t i = 0; i < graph.blocks.count; i++) {
        const struct flow_block *block = &graph.blocks.items[i];
        *VECTOR_PUSH(program->memory, builder->ends) =
            (struct block_end){function, base + block->first + block->count - 1, block->exit, block->destination};
    }
    flow_free(program->memory, &graph);
}

const struct step *step_around(const struct program *program, struct place place)
{
    if (!place.section)
        return NULL;
    const struct step *steps = program->steps.items;
    const size_t after = PARTITION_POINT(program->steps.count, i,
                                         steps[i].place.section == place.section
                                             ? steps[i].place.offset <= place.offset
                                             : steps[i].place.section->ordinal < place.section->ordinal);
    const struct step *step = after ? &steps[after - 1] : NULL;
    return step && step->place.section == place.section && place.offset - step->place.offset < step->size ? step : NULL;
}

const struct block *block_of(const struct program *program, const struct step *step)
{
    const struct block *blocks = program->blocks.items;
    return &blocks[PARTITION_POINT(program->blocks.count, i, blocks[i].first <= step - program->steps.items) - 1];
}

static const struct step *step_at(const struct program *program, struct place place)
{
    const struct step *step = step_around(program, place);
    return step && step->place.offset == place.offset ? step : NULL;
}

// A function's own graph has no cuts where other functions branch into it.
static void cut_blocks(struct builder *builder)
{
    struct program *program = builder->program;
    bool *is_target = MEMORY_ARRAY(program->memory, bool, program->steps.count + 1);
    for (size_t i = 0; i < builder->ends.count; i++) {
        const struct step *target = step_at(program, builder->ends.items[i].destination.place);
        if (target)
            is_target[target - program->steps.items] = true;
    }
    const struct block_end *end = builder->ends.items;
    for (uint32_t first = 0, i = 0; i < program->steps.count; i++) {
        if (i != end->step && !is_target[i + 1])
            continue;
        struct block *block = VECTOR_PUSH(program->memory, program->blocks);
        *block = (struct block){.function = end->function, .first = first, .count = i + 1 - first};
        block->next = block->taken = block->routine = block->first_caller = block->next_caller = NO_BLOCK;
        if (i == end->step) {
            block->exit = end->exit;
            block->destination = end++->destination;
        }
        first = i + 1;
    }
}

// A function that states no size may be a mere label, and then runs on into the next, unless that is a kernel.
static bool runs_into(const struct block *block, const struct block *after)
{
    const struct function *function = block->function;
    if (block->exit != FLOW_FALLS && block->exit != FLOW_BRANCHES && block->exit != FLOW_CALLS)
        return false;
    return after->function == function ||
           (after->function->section == function->section && after->function->start == function->end &&
            !after->function->kernel && !(function->symbol && function->symbol->size));
}

static void connect_blocks(struct program *program)
{
    struct block *blocks = program->blocks.items;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        struct block *block = &blocks[i];
        const struct step *target = step_at(program, block->destination.place);
        if (i + 1 < program->blocks.count && runs_into(block, block + 1))
            block->next = i + 1;
        if (target)
            block->taken = (uint32_t)(block_of(program, target) - blocks);
        if (target && block->exit == FLOW_CALLS) {
            block->next_caller = blocks[block->taken].first_caller;
            blocks[block->taken].first_caller = i;
        }
    }
}

static void reach_from(struct builder *builder, uint32_t root, bool is_certain)
{
    struct block *blocks = builder->program->blocks.items;
    blocks[root].is_root = true;
    *VECTOR_PUSH(builder->program->memory, builder->waiting) = root;
    while (builder->waiting.count) {
        const uint32_t index = builder->waiting.items[--builder->waiting.count];
        if (index == NO_BLOCK || blocks[index].is_reached)
            continue;
        blocks[index].is_reached = true;
        blocks[index].is_certain = is_certain;
        *VECTOR_PUSH(builder->program->memory, builder->waiting) = blocks[index].next;
        *VECTOR_PUSH(builder->program->memory, builder->waiting) = blocks[index].taken;
    }
}

// What no branch leads to may still be the target of a computed jump, but may also be a table of data.
static bool looks_like_code(const struct program *program, const struct block *block, bool after_computed_jump)
{
    const struct step *first = &program->steps.items[block->first];
    for (uint32_t i = 0; i < block->count; i++)
        if (!first[i].groups)
            return false;
    const struct section_index *index = section_index(program->code, first->place.section);
    const size_t symbol = first_symbol_from(index, first->place.offset);
    return first->place.offset == block->function->start ||
           (symbol < index->symbols.count && index->symbols.items[symbol]->value == first->place.offset) ||
           (after_computed_jump && block->exit != FLOW_FALLS);
}

static void find_roots(struct builder *builder)
{
    const struct program *program = builder->program;
    const struct block *blocks = program->blocks.items;
    for (uint32_t i = 0; i < program->blocks.count; i++)
        if ((!i || blocks[i].function != blocks[i - 1].function) && is_typed_function(blocks[i].function))
            reach_from(builder, i, true);
    const struct function *computes = NULL;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct block *block = &blocks[i];
        if (!block->is_reached && looks_like_code(program, block, computes == block->function))
            reach_from(builder, i, false);
        if (block->is_reached &&
            (block->exit == FLOW_RETURNS || (block->exit == FLOW_CALLS && block->taken == NO_BLOCK)))
            computes = block->function;
    }
}

// Code that two routines share belongs to the first.
static void find_routines(struct builder *builder)
{
    struct program *program = builder->program;
    struct block *blocks = program->blocks.items;
    for (uint32_t routine = 0; routine < program->blocks.count; routine++) {
        if (blocks[routine].first_caller != NO_BLOCK)
            *VECTOR_PUSH(program->memory, builder->waiting) = routine;
        while (builder->waiting.count) {
            const uint32_t index = builder->waiting.items[--builder->waiting.count];
            if (index == NO_BLOCK || blocks[index].routine != NO_BLOCK ||
                (index != routine && blocks[index].first_caller != NO_BLOCK))
                continue;
            blocks[index].routine = routine;
            *VECTOR_PUSH(program->memory, builder->waiting) = blocks[index].next;
            if (blocks[index].exit != FLOW_CALLS)
                *VECTOR_PUSH(program->memory, builder->waiting) = blocks[index].taken;
        }
    }
}

static void find_open_functions(struct program *program)
{
    struct block *entry = program->blocks.items;
    for (struct block *block = entry; block < program->blocks.items + program->blocks.count; block++) {
        const struct step *last = last_step(program, block);
        entry = block->function == entry->function ? entry : block;
        const struct function *function = block->function;
        if (block->exit != FLOW_RETURNS || function->kernel || !is_typed_function(function) || !last->use_count ||
            program->uses.items[last->first_use].registers.first != RETURN_ADDRESS)
            continue;
        block->is_open_return = block->routine == NO_BLOCK || function->symbol->binding != STB_LOCAL;
        entry->is_open_entry |= block->is_open_return;
        entry->is_convention_entry = block->is_convention_return = true;
    }
}

void program_build(struct memory *memory, const struct code_object *code, const bool *functions, struct program *out)
{
    *out = (struct program){.memory = memory, .code = code};
    struct builder builder = {.program = out};
    describer_init(&builder.describer, memory, &out->uses);
    *VECTOR_PUSH(memory, out->uses) = (struct use){0}; // So that FOR_USES never adds to a null pointer.
    for (size_t i = 0; i < code->functions.count; i++)
        if (!code->functions.items[i].is_data && (!functions || functions[i]))
            add_function(&builder, &code->functions.items[i]);
    if (!builder.ends.count)
        return;
    cut_blocks(&builder);
    connect_blocks(out);
    find_roots(&builder);
    find_routines(&builder);
    find_open_functions(out);
    memory_free(memory, builder.ends.items);
    memory_free(memory, builder.waiting.items);
}
