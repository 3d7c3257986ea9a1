// Three passes over the decoded instructions: find the direct branches, follow addresses through the scalar registers
// to the indirect ones, and cut the blocks.
#include "ir/flow.h"

#include "base/search.h"

enum { MOST_ADDRESS_HALVES = 32 };
#define NO_INSTRUCTION UINT32_MAX

// An instruction after which a block ends.
struct transfer {
    uint32_t instruction;
    enum flow_exit exit;
    struct destination destination;
};

struct node {
    uint32_t earliest_source; // Of the direct branches to this instruction.
    uint32_t block;           // NO_BLOCK unless a block starts here.
};

// A scalar register that holds one half of a known address.
struct address_half {
    int home;
    bool is_high;
    uint64_t born;  // The offset after the sequence that made the address; both halves have the same.
    uint64_t since; // The offset after the instruction that put it in this register.
    struct destination destination;
};

struct builder {
    struct memory *memory;
    const struct code_object *code;
    struct flow_graph *graph;
    struct node *nodes; // One for each instruction, and one for the end.
    VECTOR(struct transfer) transfers;
    struct address_half halves[MOST_ADDRESS_HALVES];
    size_t half_count;
};

static void decode_all(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    const struct function *function = graph->function;
    for (uint64_t at = function->start; at < function->end;) {
        if (graph->instructions.count == NO_INSTRUCTION - 1)
            memory_fail(builder->memory);
        struct flow_instruction *item = VECTOR_PUSH(builder->memory, graph->instructions);
        const uint64_t left = function->end - at;
        item->offset = at;
        if (!decode_instruction(&graph->target, function->section->data + at, left, &item->instruction))
            item->instruction = (struct instruction){.size = (uint8_t)(left < 4 ? left : 4)};
        at += item->instruction.size;
    }
}

static uint32_t instruction_at(const struct flow_graph *graph, struct place place)
{
    const struct flow_instruction *items = graph->instructions.items;
    const size_t found = PARTITION_POINT(graph->instructions.count, i, items[i].offset < place.offset);
    const bool is_ours = place.section == graph->function->section && found < graph->instructions.count;
    return is_ours && items[found].offset == place.offset ? (uint32_t)found : NO_INSTRUCTION;
}

enum flow_exit flow_exit_of(const struct instruction *instruction)
{
    if (!instruction->form)
        return FLOW_FALLS;
    if (!instruction_has_trait(instruction, TRAIT_JUMPS))
        return instruction_has_trait(instruction, TRAIT_ENDS_PROGRAM) ? FLOW_ENDS : FLOW_FALLS;
    if (instruction_has_trait(instruction, TRAIT_CALL))
        return FLOW_CALLS;
    if (instruction_has_trait(instruction, TRAIT_CONDITIONAL))
        return FLOW_BRANCHES;
    return instruction_has_trait(instruction, TRAIT_INDIRECT) ? FLOW_RETURNS : FLOW_JUMPS;
}

static void find_transfers(struct builder *builder)
{
    const struct flow_graph *graph = builder->graph;
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        const struct flow_instruction *item = &graph->instructions.items[i];
        struct transfer transfer = {.instruction = i, .exit = flow_exit_of(&item->instruction)};
        if (transfer.exit == FLOW_FALLS)
            continue;
        branch_destination(builder->code, (struct place){graph->function->section, item->offset}, &item->instruction,
                           &transfer.destination);
        const uint32_t target = instruction_at(graph, transfer.destination.place);
        if (target != NO_INSTRUCTION && builder->nodes[target].earliest_source == NO_INSTRUCTION)
            builder->nodes[target].earliest_source = i;
        *VECTOR_PUSH(builder->memory, builder->transfers) = transfer;
    }
}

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
static void follow_addresses(struct builder *builder, const struct flow_instruction *item, struct transfer *transfer)
{
    const struct instruction *instruction = &item->instruction;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = instruction_operands(&builder->graph->target, instruction, operands);
    for (size_t i = 0; transfer && i < count && instruction_has_trait(instruction, TRAIT_INDIRECT); i++) {
        const struct address_half *address =
            operands[i].flags & OPERAND_READ ? address_in(builder, &operands[i]) : NULL;
        if (address && !address->destination.through_got) {
            transfer->destination = address->destination;
            transfer->exit = transfer->exit == FLOW_RETURNS ? FLOW_JUMPS : transfer->exit;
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
        forget_written(builder, item->offset, &operands[i]);
    if (source && (moves || copy.destination.through_got)) {
        copy.home = scalar_register(&operands[0]);
        copy.since = item->offset + instruction->size;
        copy.destination.through_got &= moves;
        remember(builder, copy, operands[0].count);
    }
}

static void start_sequences(struct builder *builder, const struct flow_instruction *item, struct transfer *transfer)
{
    struct pc_sequence sequences[MOST_PC_SEQUENCES];
    const struct flow_graph *graph = builder->graph;
    const size_t count =
        find_pc_sequences(&graph->target, graph->function, item->offset, &item->instruction, sequences);
    for (const struct pc_sequence *sequence = sequences; sequence < sequences + count; sequence++) {
        const struct destination destination = pc_sequence_destination(builder->code, sequence);
        if (sequence->result != NO_SCALAR_REGISTER)
            remember(builder, (struct address_half){sequence->result, false, sequence->end, sequence->end, destination},
                     2);
        else if (transfer)
            *transfer = (struct transfer){transfer->instruction, FLOW_JUMPS, destination};
    }
}

static void resolve_indirect_transfers(struct builder *builder)
{
    const struct flow_instruction *items = builder->graph->instructions.items;
    size_t next = 0;
    for (uint32_t i = 0; i < builder->graph->instructions.count; i++) {
        const bool transfers = next < builder->transfers.count && builder->transfers.items[next].instruction == i;
        struct transfer *transfer = transfers ? &builder->transfers.items[next++] : NULL;
        if (builder->nodes[i].earliest_source != NO_INSTRUCTION)
            forget_bypassed(builder, items[builder->nodes[i].earliest_source].offset);
        if (!items[i].instruction.form)
            continue;
        if (builder->half_count)
            follow_addresses(builder, &items[i], transfer);
        if (starts_pc_sequence(&items[i].instruction))
            start_sequences(builder, &items[i], transfer);
    }
}

static void cut_blocks(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    struct node *nodes = builder->nodes;
    nodes[0].block = 0;
    for (size_t i = 0; i < builder->transfers.count; i++) {
        const uint32_t target = instruction_at(graph, builder->transfers.items[i].destination.place);
        nodes[builder->transfers.items[i].instruction + 1].block = 0;
        if (target != NO_INSTRUCTION)
            nodes[target].block = 0;
    }
    struct flow_block *block = NULL;
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        if (nodes[i].block != NO_BLOCK) {
            nodes[i].block = (uint32_t)graph->blocks.count;
            block = VECTOR_PUSH(builder->memory, graph->blocks);
            *block = (struct flow_block){.first = i, .taken = NO_BLOCK};
        }
        block->count++;
    }
}

static void connect_blocks(struct builder *builder)
{
    struct flow_graph *graph = builder->graph;
    size_t next = 0;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        struct flow_block *block = &graph->blocks.items[i];
        if (next < builder->transfers.count &&
            builder->transfers.items[next].instruction < block->first + block->count) {
            const struct transfer *transfer = &builder->transfers.items[next++];
            const uint32_t target = instruction_at(graph, transfer->destination.place);
            block->exit = transfer->exit;
            block->destination = transfer->destination;
            block->taken = target == NO_INSTRUCTION ? NO_BLOCK : builder->nodes[target].block;
        }
        block->next = flow_goes_on(block) && i + 1 < graph->blocks.count ? i + 1 : NO_BLOCK;
    }
}

// All the lists lie in one allocation, which starts at the first block's.
static void list_predecessors(struct memory *memory, struct flow_block *blocks, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (blocks[i].next != NO_BLOCK)
            blocks[blocks[i].next].predecessor_count++;
        if (blocks[i].taken != NO_BLOCK)
            blocks[blocks[i].taken].predecessor_count++;
    }
    uint32_t *list = memory_resize(memory, NULL, count, 2 * sizeof *list);
    for (uint32_t i = 0; i < count; i++) {
        blocks[i].predecessors = list;
        list += blocks[i].predecessor_count;
        blocks[i].predecessor_count = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t successors[] = {blocks[i].next, blocks[i].taken};
        for (size_t j = 0; j < COUNT_OF(successors); j++)
            if (successors[j] != NO_BLOCK)
                blocks[successors[j]].predecessors[blocks[successors[j]].predecessor_count++] = i;
    }
}

static void mark_reachable(struct memory *memory, struct flow_block *blocks, uint32_t count)
{
    uint32_t *waiting = memory_resize(memory, NULL, count, sizeof *waiting);
    size_t waiting_count = 0;
    waiting[waiting_count++] = 0;
    blocks[0].reachable = true;
    while (waiting_count) {
        const struct flow_block *block = &blocks[waiting[--waiting_count]];
        const uint32_t successors[] = {block->next, block->taken};
        for (size_t i = 0; i < COUNT_OF(successors); i++) {
            if (successors[i] != NO_BLOCK && !blocks[successors[i]].reachable) {
                blocks[successors[i]].reachable = true;
                waiting[waiting_count++] = successors[i];
            }
        }
    }
    memory_free(memory, waiting);
}

void flow_build(struct memory *memory, const struct code_object *code, const struct function *function,
                struct flow_graph *out)
{
    *out = (struct flow_graph){.function = function};
    function_target(code, function, &out->target);
    struct builder builder = {.memory = memory, .code = code, .graph = out};
    decode_all(&builder);
    if (!out->instructions.count)
        return;
    builder.nodes = memory_resize(memory, NULL, out->instructions.count + 1, sizeof *builder.nodes);
    for (size_t i = 0; i <= out->instructions.count; i++)
        builder.nodes[i] = (struct node){NO_INSTRUCTION, NO_BLOCK};
    find_transfers(&builder);
    resolve_indirect_transfers(&builder);
    cut_blocks(&builder);
    connect_blocks(&builder);
    list_predecessors(memory, out->blocks.items, (uint32_t)out->blocks.count);
    mark_reachable(memory, out->blocks.items, (uint32_t)out->blocks.count);
    memory_free(memory, builder.nodes);
    memory_free(memory, builder.transfers.items);
}

void flow_free(struct memory *memory, struct flow_graph *graph)
{
    if (graph->blocks.count)
        memory_free(memory, graph->blocks.items[0].predecessors);
    memory_free(memory, graph->blocks.items);
    memory_free(memory, graph->instructions.items);
    *graph = (struct flow_graph){0};
}
