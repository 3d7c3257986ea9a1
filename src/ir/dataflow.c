// A work list that sweeps over the blocks, forwards and backwards in turn. What changes behind a sweep waits for the
// next, so that loops which overlap settle together.
//
// A call passes its state into the routine. What comes back is what the routine's returns have, less what only other
// callers brought in.
#include "ir/dataflow.h"

#include "base/search.h"

struct node {
    struct flow_state start;
    struct flow_state *returned; // Of the first block of a routine.
    bool has_state, is_queued;
};

struct solver {
    const struct dataflow *dataflow;
    struct memory *memory;
    const struct block *blocks;
    struct node *nodes;
    VECTOR(uint64_t) heap; // The sweep is in the high half, and the block in the low: inverted, if it goes back.
    uint64_t position;
    struct flow_state current, after_call;
};

static uint64_t identity_of(const struct pending *pending)
{
    return (uint64_t)pending->registers.first << 32 | (uint32_t)pending->registers.count << 16 |
           (uint32_t)pending->variant << 8 | pending->rule;
}

// Returns whether `into` has changed.
static bool absorb(struct pending *into, const struct pending *other)
{
    if (other->left <= into->left && other->left_unpadded <= into->left_unpadded)
        return false;
    if (other->left > into->left) {
        into->left = other->left;
        into->origin = other->origin;
    }
    if (other->left_unpadded > into->left_unpadded)
        into->left_unpadded = other->left_unpadded;
    return true;
}

static size_t place_of(const struct flow_state *state, const struct pending *pending)
{
    const uint64_t identity = identity_of(pending);
    return PARTITION_POINT(state->pending.count, i, identity_of(&state->pending.items[i]) < identity);
}

static struct pending *like_at(const struct flow_state *state, size_t place, const struct pending *pending)
{
    return place < state->pending.count && identity_of(&state->pending.items[place]) == identity_of(pending)
               ? &state->pending.items[place]
               : NULL;
}

struct pending *find_pending(const struct flow_state *state, const struct pending *pending)
{
    return like_at(state, place_of(state, pending), pending);
}

void add_pending(struct memory *memory, struct flow_state *state, struct pending pending)
{
    const size_t place = place_of(state, &pending);
    struct pending *like = like_at(state, place, &pending);
    if (like) {
        absorb(&pending, like);
    } else {
        (void)VECTOR_PUSH(memory, state->pending);
        like = &state->pending.items[place];
        memmove(like + 1, like, (state->pending.count - 1 - place) * sizeof *like);
    }
    *like = pending;
}

void drop_finished(struct flow_state *state)
{
    size_t kept = 0;
    FOR_PENDING (state, pending)
        if (pending->left || pending->left_unpadded)
            state->pending.items[kept++] = *pending;
    state->pending.count = kept;
}

static void reserve_pending(struct memory *memory, struct flow_state *state, size_t count)
{
    if (state->pending.capacity < count) {
        state->pending.items = memory_resize(memory, state->pending.items, count, sizeof(struct pending));
        state->pending.capacity = count;
    }
}

static void copy_state(struct memory *memory, struct flow_state *to, const struct flow_state *from)
{
    reserve_pending(memory, to, from->pending.count);
    if ((to->pending.count = from->pending.count))
        memcpy(to->pending.items, from->pending.items, from->pending.count * sizeof(struct pending));
    memcpy(to->marks, from->marks, sizeof to->marks);
    memcpy(to->levels, from->levels, sizeof to->levels);
}

// From the end, so that it needs no second list.
static void insert_missing(struct memory *memory, struct flow_state *into, const struct flow_state *other, size_t count)
{
    size_t ours = into->pending.count;
    size_t theirs = other->pending.count;
    reserve_pending(memory, into, ours + count);
    into->pending.count += count;
    struct pending *items = into->pending.items;
    while (count) {
        const uint64_t identity = identity_of(&other->pending.items[--theirs]);
        for (; ours && identity_of(&items[ours - 1]) > identity; ours--)
            items[ours - 1 + count] = items[ours - 1];
        if (!ours || identity_of(&items[ours - 1]) != identity)
            items[ours + --count] = other->pending.items[theirs];
    }
}

static bool join_pending(struct memory *memory, struct flow_state *into, const struct flow_state *other)
{
    if (!into->pending.count || !other->pending.count) {
        insert_missing(memory, into, other, other->pending.count);
        return other->pending.count;
    }
    struct pending *ours = into->pending.items;
    const struct pending *const end = ours + into->pending.count;
    bool changes = false;
    size_t missing = 0;
    FOR_PENDING (other, theirs) {
        // Mostly the two lists go side by side.
        if (ours == end || memcmp(ours, theirs, offsetof(struct pending, left)) != 0) {
            const uint64_t identity = identity_of(theirs);
            while (ours < end && identity_of(ours) < identity)
                ours++;
            if (ours == end || identity_of(ours) != identity) {
                missing++;
                continue;
            }
        }
        changes |= absorb(ours++, theirs);
    }
    insert_missing(memory, into, other, missing);
    return changes || missing;
}

// A level that rises around a loop goes to the top at once, where it would else take a round for each unit.
static bool join(struct solver *solver, struct flow_state *into, const struct flow_state *other, bool closes_loop)
{
    bool changes = join_pending(solver->memory, into, other);
    for (size_t i = 0; i < MARK_WORDS; i++) {
        changes |= (other->marks[i] & ~into->marks[i]) != 0;
        into->marks[i] |= other->marks[i];
    }
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (other->levels[i] > into->levels[i]) {
            into->levels[i] = closes_loop ? solver->dataflow->unknown.levels[i] : other->levels[i];
            changes = true;
        }
    }
    return changes;
}

static uint32_t turned(uint64_t sweep, uint32_t block)
{
    return sweep % 2 ? ~block : block;
}

static void enqueue(struct solver *solver, uint32_t block)
{
    if (solver->nodes[block].is_queued)
        return;
    solver->nodes[block].is_queued = true;
    uint64_t sweep = solver->position >> 32;
    sweep += turned(sweep, block) < (uint32_t)solver->position;
    const uint64_t turn = sweep << 32 | turned(sweep, block);
    size_t place = solver->heap.count;
    (void)VECTOR_PUSH(solver->memory, solver->heap);
    for (; place && solver->heap.items[(place - 1) / 2] > turn; place = (place - 1) / 2)
        solver->heap.items[place] = solver->heap.items[(place - 1) / 2];
    solver->heap.items[place] = turn;
}

static uint32_t dequeue(struct solver *solver)
{
    uint64_t *heap = solver->heap.items;
    solver->position = heap[0];
    const uint32_t first = turned(solver->position >> 32, (uint32_t)solver->position);
    const size_t count = --solver->heap.count;
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= heap[count])
            break;
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
    solver->nodes[first].is_queued = false;
    return first;
}

static void pass_on(struct solver *solver, uint32_t from, uint32_t to, const struct flow_state *state)
{
    if (to == NO_BLOCK)
        return;
    struct node *node = &solver->nodes[to];
    if (join(solver, &node->start, state, node->has_state && to <= from) || !node->has_state)
        enqueue(solver, to);
    node->has_state = true;
}

static const struct flow_state *state_after_call(struct solver *solver, const struct block *call)
{
    const struct program *program = solver->dataflow->program;
    const struct flow_state *returned = call->taken == NO_BLOCK ? NULL : solver->nodes[call->taken].returned;
    if (!returned)
        return &solver->dataflow->unknown;
    copy_state(solver->memory, &solver->after_call, returned);
    FOR_PENDING (&solver->after_call, pending) {
        if (block_of(program, &program->steps.items[pending->origin])->routine == call->taken)
            continue;
        const struct pending *ours = find_pending(&solver->current, pending);
        if (!ours)
            pending->left = pending->left_unpadded = 0;
        else if (ours->left <= pending->left)
            *pending = *ours;
    }
    drop_finished(&solver->after_call);
    return &solver->after_call;
}

static void return_from(struct solver *solver, uint32_t routine)
{
    struct node *node = &solver->nodes[routine];
    if (!node->returned)
        node->returned = MEMORY_NEW(solver->memory, struct flow_state);
    if (!join(solver, node->returned, &solver->current, true))
        return;
    for (uint32_t call = solver->blocks[routine].first_caller; call != NO_BLOCK;
         call = solver->blocks[call].next_caller)
        if (solver->nodes[call].has_state)
            enqueue(solver, call);
}

static void run(struct solver *solver, uint32_t index, bool is_last)
{
    copy_state(solver->memory, &solver->current, &solver->nodes[index].start);
    solver->dataflow->run_block(solver->dataflow->context, &solver->blocks[index], &solver->current, is_last);
}

// A function that has no descriptor may still be a kernel, so it starts without marks.
static void enter_root(struct solver *solver, uint32_t index)
{
    const struct program *program = solver->dataflow->program;
    const struct block *block = &solver->blocks[index];
    struct flow_state state = solver->dataflow->unknown;
    if (starts_kernel(program, block) || (!index && !is_typed_function(block->function)))
        state = (struct flow_state){0};
    else if (starts_function(program, block) && !block->is_convention_entry)
        memset(state.marks, 0, sizeof state.marks);
    pass_on(solver, 0, index, &state);
}

void solve_dataflow(const struct dataflow *dataflow)
{
    const struct program *program = dataflow->program;
    struct solver solver = {dataflow, program->memory, program->blocks.items,
                            .nodes = MEMORY_ARRAY(program->memory, struct node, program->blocks.count)};
    (void)VECTOR_PUSH(solver.memory, solver.current.pending); // FOR_PENDING must not add to a null pointer.
    (void)VECTOR_PUSH(solver.memory, solver.after_call.pending);
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        if (solver.blocks[i].is_root)
            enter_root(&solver, i);
    }
    while (solver.heap.count) {
        const uint32_t index = dequeue(&solver);
        const struct block *block = &solver.blocks[index];
        run(&solver, index, false);
        pass_on(&solver, index, block->taken, &solver.current);
        pass_on(&solver, index, block->next,
                block->exit == FLOW_CALLS ? state_after_call(&solver, block) : &solver.current);
        if (block->exit == FLOW_RETURNS && block->routine != NO_BLOCK)
            return_from(&solver, block->routine);
    }
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        if (solver.nodes[i].has_state)
            run(&solver, i, true);
        memory_free(solver.memory, solver.nodes[i].start.pending.items);
    }
}
