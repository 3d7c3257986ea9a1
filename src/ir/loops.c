// Havlak's method: a depth-first search numbers the blocks, and an edge to an ancestor closes a loop. From the
// innermost head outwards, a search backwards from those edges collects the body, which from then on counts as one
// block.
#include "ir/loops.h"

struct node {
    uint32_t number;     // In the order of the search, from 1; 0 until it is met.
    uint32_t last;       // The highest number below it in the search's tree.
    uint32_t stand_in;   // The head of the outermost loop that it is known to be in, or itself.
    uint32_t first_edge; // Of those that lead to it, plus one.
};

struct edge {
    uint32_t from, next;
};

struct visit {
    uint32_t block, edges_done;
};

struct search {
    const struct ir_program *program;
    struct node *nodes;
    VECTOR(uint32_t) order;
    VECTOR(struct edge) edges;
    VECTOR(struct visit) path;
    VECTOR(uint32_t) waiting;
};

static void meet(struct search *search, uint32_t block)
{
    *VECTOR_PUSH(search->program->memory, search->order) = block;
    *VECTOR_PUSH(search->program->memory, search->path) = (struct visit){block, 0};
    search->nodes[block].number = (uint32_t)search->order.count;
    search->nodes[block].stand_in = block;
}

static void search_from(struct search *search, uint32_t root)
{
    const struct ir_program *program = search->program;
    for (meet(search, root); search->path.count;) {
        const struct visit visit = search->path.items[search->path.count - 1];
        const struct ir_block *block = &program->blocks.items[visit.block];
        search->path.items[search->path.count - 1].edges_done++;
        if (visit.edges_done > (block->exit == IR_CALLS ? 0 : block->jump_count)) {
            search->nodes[visit.block].last = (uint32_t)search->order.count;
            search->path.count--;
            continue;
        }
        const uint32_t to =
            visit.edges_done ? ir_jump_target(program, &program->jumps.items[block->first_jump + visit.edges_done - 1])
                             : block->next;
        if (to == NO_BLOCK)
            continue;
        *VECTOR_PUSH(program->memory, search->edges) = (struct edge){visit.block, search->nodes[to].first_edge};
        search->nodes[to].first_edge = (uint32_t)search->edges.count;
        if (!search->nodes[to].number)
            meet(search, to);
    }
}

static uint32_t stand_in_for(struct node *nodes, uint32_t block)
{
    while (nodes[block].stand_in != block)
        block = nodes[block].stand_in = nodes[nodes[block].stand_in].stand_in;
    return block;
}

static void collect_body(struct search *search, uint32_t head, struct ir_loop_place *places)
{
    struct node *nodes = search->nodes;
    *VECTOR_PUSH(search->program->memory, search->waiting) = head;
    while (search->waiting.count) {
        const uint32_t block = search->waiting.items[--search->waiting.count];
        for (uint32_t edge = nodes[block].first_edge; edge; edge = search->edges.items[edge - 1].next) {
            const uint32_t from = stand_in_for(nodes, search->edges.items[edge - 1].from);
            if (nodes[from].number < nodes[head].number || nodes[from].number > nodes[head].last)
                continue;
            places[head].is_head = true;
            if (from == head)
                continue;
            nodes[from].stand_in = places[from].head = head;
            *VECTOR_PUSH(search->program->memory, search->waiting) = from;
        }
    }
}

struct ir_loop_place *find_loops(const struct ir_program *program)
{
    struct memory *memory = program->memory;
    const size_t count = program->blocks.count;
    struct ir_loop_place *places = memory_resize(memory, NULL, count + 1, sizeof *places);
    struct search search = {program, memory_resize(memory, NULL, count + 1, sizeof *search.nodes)};
    for (size_t i = 0; i < count; i++) {
        places[i] = (struct ir_loop_place){.head = NO_BLOCK};
        search.nodes[i] = (struct node){0};
    }
    for (uint32_t i = 0; i < count; i++)
        if (!search.nodes[i].number &&
            (program->blocks.items[i].is_root || program->blocks.items[i].first_call != NO_BLOCK))
            search_from(&search, i);
    for (size_t i = search.order.count; i-- > 0;)
        collect_body(&search, search.order.items[i], places);
    for (size_t i = 0; i < search.order.count; i++) {
        struct ir_loop_place *place = &places[search.order.items[i]];
        place->depth = place->is_head + (place->head == NO_BLOCK ? 0 : places[place->head].depth);
    }
    void *const blocks[] = {search.nodes, search.order.items, search.edges.items, search.path.items,
                            search.waiting.items};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(memory, blocks[i]);
    return places;
}
