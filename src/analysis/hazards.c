// Finds the hazards of isa/hazards.isa.
//
// An instruction that can be the first of a rule leaves a pending entry, and `left` counts down to the end of the
// danger. `left_unpadded` does so without the waits and s_nops, and so tells which of them are needed. After a finding
// the analysis goes on as if the cure were there.
#include "analysis/checks.h"
#include "analysis/dataflow.h"
#include "isa/forms.h"

enum {
    LONGEST_NOP = 8, // Every generation honours this many wait states in one s_nop.
    DORMANT = 1,     // The variant of an entry until an instruction of `across` has come.
    MOST_RULES = TIMED_HAZARD_ROWS + LASTING_HAZARD_ROWS,
};

// The waits among an instruction's groups take effect before the instruction does.
#define WAIT_GROUPS (2 * GROUP(VS_DONE) - GROUP(VA_VDST))

struct party {
    uint64_t all, none;
    uint32_t roles;
};

// A row of either table.
struct hazard_rule {
    struct party first, second;
    uint64_t ends, across, read_by;
    uint64_t counts; // The groups whose instructions count `left` down.
    int length;
    int only_passes;
    bool adds_passes, is_timed;
    uint8_t name, link, cure;
};

struct hazard_check {
    const struct program *program;
    struct findings *findings;
    bool *is_needed;
    struct target target;
    const struct hazard_primer_row *primer;
    struct hazard_rule rules[MOST_RULES];
    uint8_t rule_count;
};

// The worst hazard at a step, and what cures them all.
struct clash {
    struct pending pending;
    struct use use;
    unsigned wait_states;
    uint64_t cures;
};

static bool takes_part(const struct party *party, uint64_t groups)
{
    return (groups & party->all) == party->all && !(groups & party->none);
}

static bool has_roles(const struct use *use, uint32_t roles)
{
    return (use->roles & roles) == roles;
}

static bool is_linked(const struct hazard_check *check, const struct pending *pending, const struct step *step,
                      struct span registers)
{
    const enum link link = check->rules[pending->rule].link;
    const bool is_same = pending->registers.first == registers.first && pending->registers.count == registers.count;
    if (link == LINK_NONE || link == LINK_SAME)
        return link == LINK_NONE || is_same;
    return spans_overlap(pending->registers, registers) && !(link == LINK_SHIFTED && is_same) &&
           !(link == LINK_OTHER_OPCODE && check->program->steps.items[pending->origin].mnemonic == step->mnemonic);
}

// Whether the step is the second instruction of the pending hazard, and through which operand.
static bool completes(const struct hazard_check *check, const struct pending *pending, const struct step *step,
                      struct use *out)
{
    const struct hazard_rule *rule = &check->rules[pending->rule];
    if (!takes_part(&rule->second, step->groups) || pending->variant == DORMANT ||
        step->groups & rule->ends & WAIT_GROUPS)
        return false;
    *out = (struct use){0};
    FOR_USES (check->program, step, use) {
        if (has_roles(use, rule->second.roles) && is_linked(check, pending, step, use->registers)) {
            *out = *use;
            return true;
        }
    }
    return !rule->second.roles;
}

static void append_cures(struct buffer *out, const struct target *target, const struct clash *clash)
{
    for (unsigned left = clash->wait_states, part; left; left -= part) {
        part = left < LONGEST_NOP ? left : LONGEST_NOP;
        buffer_printf(out, "s_nop %u\n", part - 1);
    }
    bool has_fields = false;
    FOR_ROWS (hazard_cure, cure) {
        if (!(clash->cures >> cure->group & 1) || !target_meets(target, cure->when))
            continue;
        if (*cure->field && has_fields)
            out->size--;
        else
            buffer_append_text(out, cure->text);
        has_fields = *cure->field;
        buffer_printf(out, "%s%s%s\n", has_fields ? " " : "", cure->field, has_fields ? "(0)" : "");
    }
}

static void report(const struct hazard_check *check, const struct step *step, const struct clash *clash)
{
    const struct pending *pending = &clash->pending;
    const struct hazard_rule *rule = &check->rules[pending->rule];
    const struct step *first = &check->program->steps.items[pending->origin];
    struct buffer *text = &check->findings->text;
    text->size = 0;
    buffer_printf(text, "%.*s ", SLICE_ARGS(mnemonic_name(step->mnemonic)));
    if (rule->link != LINK_NONE) {
        const bool reads = clash->use.roles & ROLE(READ) && !(rule->second.roles & ROLE(WRITE));
        buffer_append_text(text, reads ? "reads " : "overwrites ");
        append_shared_registers(text, pending->registers, clash->use.registers);
    } else {
        buffer_append_text(text, "comes");
    }
    if (rule->is_timed)
        buffer_printf(text, " %d wait state%s", pending->left, pending->left == 1 ? "" : "s");
    buffer_printf(text, " too soon after %.*s", SLICE_ARGS(mnemonic_name(first->mnemonic)));
    if (rule->link == LINK_NONE && rule->first.roles & ROLE(WRITE)) {
        buffer_append_text(text, " writes ");
        append_shared_registers(text, pending->registers, pending->registers);
    }
    struct finding *finding = add_finding(check->findings, rule->name, site_of(step), "%s", buffer_text(text));
    finding->cause = site_of(first);
    finding->cause_message = "the first instruction is here";
    text->size = 0;
    append_cures(text, &check->target, clash);
    offer_fix(check->findings, finding, buffer_slice(text));
}

// Marks the steps before `end` that have held off a pending hazard. Those of earlier blocks are marked at their ends.
static void mark_padding(const struct hazard_check *check, const struct block *block, const struct pending *pending,
                         uint32_t end)
{
    for (uint32_t i = end; check->rules[pending->rule].is_timed && i > block->first && i - 1 != pending->origin; i--)
        check->is_needed[i - 1] = true;
}

static uint8_t less(uint8_t left, unsigned count)
{
    return left > count ? (uint8_t)(left - count) : 0;
}

static bool reads_kind(const struct program *program, const struct step *step, uint32_t roles)
{
    FOR_USES (program, step, use)
        if (has_roles(use, (roles & ~ROLE(WRITE)) | ROLE(READ)))
            return true;
    return false;
}

// The later of two results in the same vector registers is the one to wait for.
static bool replaces(const struct program *program, const struct step *step, const struct hazard_rule *rule,
                     const struct pending *pending)
{
    if (!(step->groups & GROUP(MATRIX)) || !(rule->first.roles & ROLE(WRITE)) || rule->link == LINK_NONE)
        return false;
    const struct use *result = &program->uses.items[step->first_use];
    return result->registers.first <= pending->registers.first &&
           result->registers.first + result->registers.count >= pending->registers.first + pending->registers.count;
}

// A woken entry sorts before its dormant self, so adding it moves no entry that is still to come out of reach.
static void wake_dormant(const struct hazard_check *check, const struct step *step, struct flow_state *state)
{
    for (size_t i = 0; i < state->pending.count; i++) {
        struct pending *pending = &state->pending.items[i];
        if (pending->variant != DORMANT || !pending->left || !(step->groups & check->rules[pending->rule].across))
            continue;
        struct pending woken = *pending;
        woken.variant = pending->left = pending->left_unpadded = 0;
        add_pending(check->program->memory, state, woken);
    }
}

// Moves the pending hazards past a step, which may be one that stands for a cure.
// Returns the groups that the next step must be in for it to matter that this one has ended a hazard.
static uint64_t advance(const struct hazard_check *check, const struct step *step, struct flow_state *state)
{
    const bool is_padding = check->is_needed && (step->is_nop || step->is_wait);
    uint64_t protected = 0;
    FOR_PENDING (state, pending) {
        const struct hazard_rule *rule = &check->rules[pending->rule];
        if (step->groups & rule->ends ||
            (step->groups & rule->read_by && reads_kind(check->program, step, rule->first.roles)) ||
            replaces(check->program, step, rule, pending)) {
            pending->left = pending->left_unpadded = 0;
            protected |= rule->cure == HAZARD_GROUP_ANY ? rule->second.all : GROUP(ANY);
        } else if (step->groups & rule->counts) {
            pending->left = less(pending->left, step->wait_states);
            pending->left_unpadded = less(pending->left_unpadded, is_padding ? 0 : step->wait_states);
        }
    }
    wake_dormant(check, step, state);
    drop_finished(state);
    return protected;
}

static void check_step(const struct hazard_check *check, const struct block *block, uint32_t index,
                       struct flow_state *state, bool is_last)
{
    const struct step *step = &check->program->steps.items[index];
    struct clash clash = {0};
    FOR_PENDING (state, pending) {
        const struct hazard_rule *rule = &check->rules[pending->rule];
        struct use use;
        if (!completes(check, pending, step, &use))
            continue;
        if (is_last && check->is_needed)
            mark_padding(check, block, pending, index);
        if (!pending->left || !(check->findings->wanted >> rule->name & 1))
            continue;
        const unsigned wait_states = rule->is_timed ? pending->left : rule->cure == HAZARD_GROUP_ANY;
        if (!clash.pending.left || wait_states > clash.wait_states) {
            clash.pending = *pending;
            clash.use = use;
            clash.wait_states = wait_states;
        }
        clash.cures |= UINT64_C(1) << rule->cure;
    }
    if (!clash.cures)
        return;
    if (is_last)
        report(check, step, &clash);
    const struct step cure = {.groups = clash.cures | GROUP(ANY) | GROUP(NOT_SMEM) | GROUP(NOT_VMEM),
                              .wait_states = (uint8_t)(clash.wait_states ? clash.wait_states : 1),
                              .is_nop = true};
    advance(check, &cure, state);
}

static size_t pair_of(unsigned scalar)
{
    return (scalar - FIRST_SGPR) / 2;
}

static void prime(const struct hazard_check *check, const struct step *step, struct flow_state *state)
{
    if (step->groups & (uint64_t)check->primer->cleared_by)
        memset(state->marks, 0, sizeof state->marks);
    FOR_USES (check->program, step, use) {
        const size_t pair = pair_of(use->registers.first);
        if (step->groups & GROUP(VALU) && has_roles(use, (uint32_t)check->primer->roles))
            state->marks[pair / 64] |= UINT64_C(1) << pair % 64;
    }
}

static bool is_primed(const struct flow_state *state, const struct use *use)
{
    const size_t pair = pair_of(use->registers.first);
    return state->marks[pair / 64] >> pair % 64 & 1;
}

static void start_rule(const struct hazard_check *check, uint8_t number, uint32_t index, struct flow_state *state)
{
    const struct hazard_rule *rule = &check->rules[number];
    const struct step *step = &check->program->steps.items[index];
    const int length = rule->length + (rule->adds_passes ? step->passes : 0);
    if (length <= 0 || (rule->only_passes > 0 && step->passes != rule->only_passes) ||
        (rule->only_passes < 0 && step->passes == -rule->only_passes))
        return;
    struct pending pending = {.rule = number,
                              .variant = rule->across ? DORMANT : 0,
                              .left = (uint8_t)length,
                              .left_unpadded = (uint8_t)length,
                              .origin = index};
    if (!rule->first.roles) {
        add_pending(check->program->memory, state, pending);
        return;
    }
    FOR_USES (check->program, step, use) {
        pending.registers = use->registers;
        if (has_roles(use, rule->first.roles) && (rule->link != LINK_PRIMED || is_primed(state, use)))
            add_pending(check->program->memory, state, pending);
    }
}

static void add_rule(struct hazard_check *check, struct hazard_rule rule)
{
    // A rule costs time at each instruction that could start it, so one that nothing could complete is left out.
    if ((check->program->groups & rule.first.all) == rule.first.all &&
        (check->program->groups & rule.second.all) == rule.second.all &&
        (check->is_needed || check->findings->wanted >> rule.name & 1))
        check->rules[check->rule_count++] = rule;
}

static void choose_rules(struct hazard_check *check)
{
    FOR_ROWS (timed_hazard, row)
        if (target_meets(&check->target, row->when))
            add_rule(check,
                     (struct hazard_rule){
                         .first = {(uint64_t)row->first, (uint64_t)row->first_not, (uint32_t)row->first_roles},
                         .second = {(uint64_t)row->second, (uint64_t)row->second_not, (uint32_t)row->second_roles},
                         .counts = GROUP(ANY),
                         .length = row->states,
                         .only_passes = row->only,
                         .adds_passes = row->passes == PASS_USE_ADDED,
                         .is_timed = true,
                         .name = row->name,
                         .link = row->link,
                         .cure = HAZARD_GROUP_ANY});
    FOR_ROWS (lasting_hazard, row)
        if (target_meets(&check->target, row->when))
            add_rule(check, (struct hazard_rule){
                                .first = {(uint64_t)row->first, (uint64_t)row->first_not, (uint32_t)row->first_roles},
                                .second = {(uint64_t)row->second, 0, (uint32_t)row->second_roles},
                                .ends = (uint64_t)row->ends,
                                .across = (uint64_t)row->across,
                                .read_by = (uint64_t)row->read_by,
                                .counts = !row->length                    ? 0
                                          : row->cure == HAZARD_GROUP_ANY ? GROUP(ANY)
                                                                          : GROUP(VALU),
                                .length = row->length ? row->length : 1,
                                .name = row->name,
                                .link = row->link,
                                .cure = row->cure});
    FOR_ROWS (hazard_primer, row)
        if (target_meets(&check->target, row->when))
            check->primer = row;
}

// The rules can depend on the wave size, so each size has a run of its own.
static void run_block(void *context, const struct block *block, struct flow_state *state, bool is_last)
{
    const struct hazard_check *check = context;
    const bool is_ours = block->function->wave64 == target_has(&check->target, FEATURE_WAVE64);
    if (block->is_open_entry && check->primer && check->primer->outlives_calls)
        memset(state->marks, UINT8_MAX, sizeof state->marks);
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct step *step = &check->program->steps.items[i];
        if (!is_ours || !step->groups) {
            state->pending.count = 0;
            continue;
        }
        if (state->pending.count) {
            check_step(check, block, i, state, is_last);
            const uint64_t next = step == last_step(check->program, block) ? UINT64_MAX : step[1].groups;
            if (advance(check, step, state) & next && is_last && check->is_needed)
                check->is_needed[i] = true;
        }
        if (check->primer)
            prime(check, step, state);
        for (uint8_t rule = 0; rule < check->rule_count; rule++)
            if (takes_part(&check->rules[rule].first, step->groups))
                start_rule(check, rule, i, state);
    }
    FOR_PENDING (state, pending)
        if (is_last && check->is_needed && block->exit != FLOW_ENDS)
            mark_padding(check, block, pending, block->first + block->count);
}

void check_hazards(const struct program *program, struct findings *findings, bool *is_needed)
{
    bool has_wave_size[2] = {false};
    for (size_t i = 0; i < program->blocks.count; i++)
        has_wave_size[program->blocks.items[i].function->wave64] = true;
    for (size_t wave64 = 0; wave64 < COUNT_OF(has_wave_size); wave64++) {
        if (!has_wave_size[wave64])
            continue;
        struct hazard_check *check = MEMORY_NEW(program->memory, struct hazard_check);
        *check = (struct hazard_check){.program = program, .findings = findings, .target = program->code->target};
        check->is_needed = is_needed;
        target_set_feature(&check->target, FEATURE_WAVE64, wave64);
        // Code for any setting of xnack may run with it on.
        target_set_feature(&check->target, FEATURE_XNACK,
                           check->target.xnack == SETTING_ON || check->target.xnack == SETTING_ANY);
        choose_rules(check);
        struct dataflow dataflow = {.program = program, .run_block = run_block, .context = check};
        if (check->rule_count)
            solve_dataflow(&dataflow);
    }
}
