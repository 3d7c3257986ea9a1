// One condition often guards both a load and its wait. So each block gets a node for each of a few sets of facts about
// the scalar registers that can hold there, and a branch leaves a node only in the ways that its facts allow.
//
// A pass backwards first finds the registers that a later branch depends on. Facts about others are dropped, so that
// paths come together again. When a block has too many sets, the two most alike become one that says less.
#include "ir/paths.h"

#include "ir/conditions.h"

enum { MOST_SETS = 8, MOST_SETS_FROM_A_LOOP = 3 };

struct scalar_set {
    uint64_t words[(FIRST_HWREG - FIRST_SGPR + 63) / 64];
};

// Some set of facts holds on each path.
struct alternatives {
    VECTOR(struct facts) sets;
    struct block_knowledge knowledge; // At the end of a block.
};

enum interest { IRRELEVANT, ONLY_WRITES, WANTED };

struct finder {
    const struct ir_program *program;
    struct scalar_set *tested;   // For each block, the registers on which a later branch depends.
    uint8_t *interests;          // For each instruction.
    struct alternatives *starts; // For each block.
};

static bool is_scalar(struct span registers)
{
    return registers.count && registers.first >= FIRST_SGPR && registers.first + registers.count <= FIRST_HWREG;
}

// Returns how many of the registers were in the set.
static unsigned put_registers(struct scalar_set *set, struct span registers, bool are_members)
{
    unsigned count = 0;
    for (unsigned i = 0; is_scalar(registers) && i < registers.count; i++) {
        const unsigned number = registers.first + i - FIRST_SGPR;
        count += SET_HAS(*set, number);
        set->words[number / 64] &= ~(UINT64_C(1) << number % 64);
        set->words[number / 64] |= (uint64_t)are_members << number % 64;
    }
    return count;
}

static bool tests_scc(const struct ir_instruction *instruction)
{
    return instruction->operation == OPERATION_S_CBRANCH_SCC0 || instruction->operation == OPERATION_S_CBRANCH_SCC1;
}

// No fact is carried into a routine, out of one, or through a table.
static bool keeps_facts(const struct ir_block *block)
{
    return block->exit != IR_CALLS && block->exit != IR_RETURNS && block->jump_count <= 1;
}

static void nothing_is_tested(void *context, const struct ir_block *block, void *state)
{
    (void)context, (void)block;
    *(struct scalar_set *)state = (struct scalar_set){0};
}

static enum interest step_back(const struct ir_program *program, const struct ir_instruction *instruction,
                               struct scalar_set *tested)
{
    enum interest interest = instruction->code.form ? IRRELEVANT : ONLY_WRITES;
    FOR_OPERANDS (program, instruction, operand)
        if (operand->roles & ROLE(WRITE) && is_scalar(operand->registers))
            interest = put_registers(tested, operand->registers, false) || interest == WANTED ? WANTED : ONLY_WRITES;
    if (interest != WANTED)
        return interest;
    const struct scalar_effect effect = scalar_effect_of(program, instruction);
    for (size_t i = 0; i < COUNT_OF(effect.quantity.sources); i++) {
        put_registers(tested, effect.gives == GIVES_SUM ? effect.quantity.sources[i] : (struct span){0}, true);
        put_registers(tested, effect.has_test ? effect.test.quantity.sources[i] : (struct span){0}, true);
    }
    return WANTED;
}

static void find_tested(void *context, const struct ir_block *block, void *state, bool is_final)
{
    const struct finder *finder = context;
    const struct ir_program *program = finder->program;
    struct scalar_set *tested = state;
    if (!keeps_facts(block))
        *tested = (struct scalar_set){0};
    if (tests_scc(ir_last(program, block)))
        put_registers(tested, (struct span){SPECIAL(SCC), 1}, true);
    for (uint32_t i = block->first + block->count; i-- > block->first;)
        finder->interests[i] = (uint8_t)step_back(program, &program->instructions.items[i], tested);
    if (is_final)
        finder->tested[block - program->blocks.items] = *tested;
}

static bool join_tested(void *context, void *destination, const void *source, bool closes_loop)
{
    (void)context, (void)closes_loop;
    struct scalar_set *into = destination;
    const struct scalar_set *other = source;
    bool changes = false;
    for (size_t i = 0; i < COUNT_OF(into->words); i++) {
        changes |= (other->words[i] & ~into->words[i]) != 0;
        into->words[i] |= other->words[i];
    }
    return changes;
}

static void set_count(const struct finder *finder, struct alternatives *state, size_t count)
{
    if (count > state->sets.capacity) {
        state->sets.items = memory_resize(finder->program->memory, state->sets.items, count, sizeof(struct facts));
        state->sets.capacity = count;
    }
    state->sets.count = count;
}

static void know_nothing(void *context, const struct ir_block *block, void *state)
{
    (void)block;
    set_count(context, state, 1);
    ((struct alternatives *)state)->sets.items->count = 0;
}

static void copy_alternatives(void *context, void *destination, const void *source)
{
    struct alternatives *to = destination;
    const struct alternatives *from = source;
    set_count(context, to, from->sets.count);
    memcpy(to->sets.items, from->sets.items, from->sets.count * sizeof(struct facts));
    to->knowledge = from->knowledge;
}

static void release_alternatives(void *context, void *state)
{
    const struct finder *finder = context;
    memory_free(finder->program->memory, ((struct alternatives *)state)->sets.items);
}

static void pass_block(const struct finder *finder, const struct ir_block *block, struct alternatives *state)
{
    const struct ir_program *program = finder->program;
    state->knowledge = (struct block_knowledge){0};
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct ir_instruction *instruction = &program->instructions.items[i];
        if (finder->interests[i] != IRRELEVANT && instruction->code.form) {
            pass_instruction(program, instruction, finder->interests[i] == WANTED, &state->knowledge, state->sets.items,
                             state->sets.count);
        } else if (finder->interests[i] != IRRELEVANT) {
            state->knowledge = (struct block_knowledge){0};
            for (size_t set = 0; set < state->sets.count; set++)
                state->sets.items[set].count = 0;
        }
    }
}

static void run_block(void *context, const struct ir_block *block, void *state, bool is_final)
{
    const struct finder *finder = context;
    if (is_final)
        copy_alternatives(context, &finder->starts[block - finder->program->blocks.items], state);
    else if (keeps_facts(block))
        pass_block(finder, block, state);
    else
        know_nothing(context, block, state);
}

static bool is_tested(struct scalar_set tested, struct span registers)
{
    return put_registers(&tested, registers, true) == registers.count;
}

// False if the facts rule the edge out.
static bool pass_edge(const struct finder *finder, const struct ir_edge *edge, const struct block_knowledge *knowledge,
                      struct facts *facts)
{
    const struct ir_instruction *last = ir_last(finder->program, edge->from);
    if (tests_scc(last) &&
        !assume_scc(knowledge, edge->is_jump == (last->operation == OPERATION_S_CBRANCH_SCC1), facts))
        return false;
    size_t kept = 0;
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++)
        if (is_tested(finder->tested[edge->to], fact->quantity.sources[0]) &&
            is_tested(finder->tested[edge->to], fact->quantity.sources[1]))
            facts->items[kept++] = *fact;
    facts->count = (uint32_t)kept;
    return true;
}

// The first set that the facts imply, or else the count of sets.
static size_t find_cover(const struct alternatives *state, const struct facts *facts)
{
    size_t i = 0;
    while (i < state->sets.count && count_implied(facts, &state->sets.items[i]) < state->sets.items[i].count)
        i++;
    return i;
}

// A later fact counts for more than all before it, since a condition is mostly tested again soon.
static const struct facts *most_alike(const struct alternatives *state, const struct facts *facts)
{
    const struct facts *best = state->sets.items + (facts == state->sets.items);
    unsigned best_score = 0;
    for (const struct facts *set = best; set < state->sets.items + state->sets.count; set++) {
        unsigned score = 0;
        for (unsigned i = 0; i < facts->count && set != facts; i++)
            score |= (unsigned)facts_imply(set, &facts->items[i]) << i;
        best = score > best_score ? set : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

// Adds the facts in place of every set that implies them.
static void put_set(const struct finder *finder, struct alternatives *state, struct facts facts)
{
    size_t kept = 0;
    for (const struct facts *set = state->sets.items; set < state->sets.items + state->sets.count; set++)
        if (count_implied(set, &facts) < facts.count)
            state->sets.items[kept++] = *set;
    set_count(finder, state, kept + 1);
    state->sets.items[kept] = facts;
}

static struct facts merged(const struct alternatives *state, const struct facts *facts)
{
    struct facts both = *most_alike(state, facts);
    weaken_facts(&both, facts);
    return both;
}

// Returns whether the sets have changed. A loop's sets must settle, so it gives up its latest fact more readily.
static bool add_set(const struct finder *finder, struct alternatives *state, struct facts facts, bool closes_loop)
{
    if (find_cover(state, &facts) < state->sets.count)
        return false;
    if (state->sets.count >= (closes_loop ? MOST_SETS_FROM_A_LOOP : MOST_SETS)) {
        const struct facts both = merged(state, &facts);
        if (closes_loop || !facts.count || facts_imply(&both, &facts.items[facts.count - 1]))
            facts = both;
        else
            put_set(finder, state, merged(state, state->sets.items));
    }
    put_set(finder, state, facts);
    return true;
}

static bool take_edge(void *context, const struct ir_edge *edge, void *state)
{
    struct alternatives *all = state;
    const size_t count = all->sets.count;
    all->sets.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct facts facts = all->sets.items[i];
        if (pass_edge(context, edge, &all->knowledge, &facts))
            add_set(context, all, facts, false);
    }
    return all->sets.count;
}

static bool join_alternatives(void *context, void *into, const void *source, bool closes_loop)
{
    const struct alternatives *other = source;
    bool changes = false;
    for (size_t i = 0; i < other->sets.count; i++)
        changes |= add_set(context, into, other->sets.items[i], closes_loop);
    return changes;
}

// Sets `is_pruned` if the facts rule the edge out.
static uint32_t node_after(const struct finder *finder, const struct ir_paths *paths, struct ir_edge edge,
                           const struct alternatives *end, struct facts facts, bool *is_pruned)
{
    if (edge.to == NO_BLOCK || !keeps_facts(edge.from))
        return edge.to == NO_BLOCK ? NO_BLOCK : paths->first_node[edge.to];
    if (!pass_edge(finder, &edge, &end->knowledge, &facts)) {
        *is_pruned = true;
        return NO_BLOCK;
    }
    const size_t cover = find_cover(&finder->starts[edge.to], &facts);
    return paths->first_node[edge.to] + (cover < finder->starts[edge.to].sets.count ? (uint32_t)cover : 0);
}

static bool connect_nodes(struct finder *finder, struct ir_paths *out)
{
    const struct ir_program *program = finder->program;
    out->first_node = MEMORY_ARRAY(program->memory, uint32_t, program->blocks.count + 1);
    for (size_t i = 0; i < program->blocks.count; i++) {
        if (!finder->starts[i].sets.count)
            know_nothing(finder, NULL, &finder->starts[i]);
        out->first_node[i + 1] = out->first_node[i] + (uint32_t)finder->starts[i].sets.count;
    }
    struct alternatives end = {0};
    bool is_pruned = false;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct ir_block *block = &program->blocks.items[i];
        const uint32_t target =
            block->jump_count ? ir_jump_target(program, &program->jumps.items[block->first_jump]) : NO_BLOCK;
        copy_alternatives(finder, &end, &finder->starts[i]);
        pass_block(finder, block, &end);
        for (const struct facts *facts = end.sets.items; facts < end.sets.items + end.sets.count; facts++)
            *VECTOR_PUSH(program->memory, out->nodes) = (struct ir_path_node){
                i, node_after(finder, out, (struct ir_edge){block, block->next, false}, &end, *facts, &is_pruned),
                node_after(finder, out, (struct ir_edge){block, target, true}, &end, *facts, &is_pruned)};
    }
    release_alternatives(finder, &end);
    return is_pruned;
}

static void forget_after_call(void *context, uint32_t routine, const void *returned, void *state)
{
    (void)routine, (void)returned;
    know_nothing(context, NULL, state);
}

bool find_paths(const struct ir_program *program, struct ir_paths *out)
{
    *out = (struct ir_paths){0};
    bool has_tests = false;
    FOR_BLOCKS (program, block)
        has_tests |= tests_scc(ir_last(program, block));
    if (!has_tests)
        return false;
    struct finder finder = {program, MEMORY_ARRAY(program->memory, struct scalar_set, program->blocks.count),
                            MEMORY_ARRAY(program->memory, uint8_t, program->instructions.count),
                            MEMORY_ARRAY(program->memory, struct alternatives, program->blocks.count)};
    ir_solve(&(struct ir_problem){.program = program,
                                  .context = &finder,
                                  .state_size = sizeof(struct scalar_set),
                                  .is_backward = true,
                                  .enter = nothing_is_tested,
                                  .run_block = find_tested,
                                  .join = join_tested});
    ir_solve(&(struct ir_problem){.program = program,
                                  .context = &finder,
                                  .state_size = sizeof(struct alternatives),
                                  .enter = know_nothing,
                                  .run_block = run_block,
                                  .join = join_alternatives,
                                  .take_edge = take_edge,
                                  .return_to = forget_after_call,
                                  .copy = copy_alternatives,
                                  .release = release_alternatives});
    const bool is_pruned = connect_nodes(&finder, out);
    for (size_t i = 0; i < program->blocks.count; i++)
        release_alternatives(&finder, &finder.starts[i]);
    return is_pruned;
}
