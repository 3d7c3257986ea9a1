// Finds the hazards of isa/hazards.isa.
//
// An instruction that can be the first of a rule leaves a pending entry, and `left` counts down to the end of the
// danger. `left_unpadded` does so without the waits and s_nops, and so tells which of them are needed. After a finding
// the analysis goes on as if the cure were there.
#include "check/checks.h"
#include "check/hazard_rules.h"
#include "ir/dataflow.h"
#include "isa/forms.h"

// The bits of a pending entry's variant.
enum {
    DORMANT = 1,   // No instruction of `across` has come yet.
    OUTLASTED = 2, // One of `outlasts` has.
    LOW_ONLY = 4,  // The first instruction's operand is half of the register.
    HIGH_ONLY = 8,
};

struct hazard_check {
    const struct program *program;
    struct findings *findings;
    bool *is_needed;
    struct target target;
    struct hazard_rules rules;
};

// The worst hazard at a step, and what cures them all.
struct clash {
    struct pending pending;
    struct use use;
    struct cure cure;
};

static uint8_t half_of(const struct use *use)
{
    return (use->roles & ROLE(LOW_HALF) ? LOW_ONLY : 0) | (use->roles & ROLE(HIGH_HALF) ? HIGH_ONLY : 0);
}

static bool is_linked(const struct hazard_check *check, const struct pending *pending, const struct step *step,
                      const struct use *use)
{
    const struct span registers = use->registers;
    const enum link link = check->rules.items[pending->rule].link;
    const bool is_same = pending->registers.first == registers.first && pending->registers.count == registers.count;
    if (link == LINK_NONE || link == LINK_SAME)
        return link == LINK_NONE || is_same;
    const bool is_other_half = ((pending->variant | half_of(use)) & (LOW_ONLY | HIGH_ONLY)) == (LOW_ONLY | HIGH_ONLY);
    return spans_overlap(pending->registers, registers) && !is_other_half && !(link == LINK_SHIFTED && is_same) &&
           !(link == LINK_OTHER_OPCODE && check->program->steps.items[pending->origin].mnemonic == step->mnemonic);
}

// Whether the step, whose groups fit, is the second instruction of the pending hazard, and through which operand.
static bool completes(const struct hazard_check *check, const struct pending *pending, const struct step *step,
                      struct use *out)
{
    const struct hazard_rule *rule = &check->rules.items[pending->rule];
    *out = (struct use){0};
    FOR_USES (check->program, step, use) {
        if (has_roles(use, rule->second.roles) && is_linked(check, pending, step, use)) {
            *out = *use;
            return true;
        }
    }
    return !rule->second.roles;
}

static void report(const struct hazard_check *check, const struct step *step, const struct clash *clash)
{
    const struct pending *pending = &clash->pending;
    const struct hazard_rule *rule = &check->rules.items[pending->rule];
    const struct step *first = &check->program->steps.items[pending->origin];
    struct buffer *text = &check->findings->text;
    text->size = 0;
    buffer_printf(text, "%.*s ", SLICE_ARGS(mnemonic_name(step->mnemonic)));
    const bool is_shared = rule->link != LINK_NONE && rule->second.roles;
    if (is_shared) {
        const bool reads = clash->use.roles & ROLE(READ) && !(rule->second.roles & ROLE(WRITE));
        buffer_append_text(text, reads ? "reads " : "overwrites ");
        append_shared_registers(text, pending->registers, clash->use.registers);
    } else {
        buffer_append_text(text, "comes");
    }
    if (rule->is_timed)
        buffer_printf(text, " %d wait state%s", pending->left, pending->left == 1 ? "" : "s");
    buffer_printf(text, " too soon after %.*s", SLICE_ARGS(mnemonic_name(first->mnemonic)));
    if (!is_shared && rule->first.roles & ROLE(WRITE)) {
        buffer_append_text(text, " writes ");
        append_shared_registers(text, pending->registers, pending->registers);
    }
    if (rule->name == FINDING_KIND_COMPILER_HAZARD)
        buffer_append_text(text, ", by LLVM's rules");
    struct finding *finding = add_finding(check->findings, rule->name, site_of(step), "%s", buffer_text(text));
    finding->cause = site_of(first);
    finding->cause_message = "the first instruction is here";
    text->size = 0;
    append_cure(text, &check->target, clash->cure);
    offer_fix(check->findings, finding, buffer_slice(text));
}

// Marks the steps before `end` that have held off a pending hazard. Those of earlier blocks are marked at their ends.
static void mark_padding(const struct hazard_check *check, const struct block *block, const struct pending *pending,
                         uint32_t end)
{
    for (uint32_t i = end;
         check->rules.items[pending->rule].counts & GROUP(ANY) && i > block->first && i - 1 != pending->origin; i--)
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

// Of two matrix results in the same registers, the later is the one to wait for. A scalar write waits by itself for an
// earlier one, and so ends its hazards, though LLVM makes no use of that.
static bool replaces(const struct program *program, const struct step *step, const struct hazard_rule *rule,
                     const struct pending *pending)
{
    const bool is_scalar =
        step->groups & GROUP(SALU) && rule->first.all & GROUP(VALU) && rule->name < FINDING_KIND_COMPILER_HAZARD;
    if (!rule->is_timed || !(rule->first.roles & ROLE(WRITE)) ||
        !(is_scalar || (step->groups & GROUP(MATRIX) && rule->link != LINK_NONE)))
        return false;
    FOR_USES (program, step, use)
        if (use->roles & ROLE(WRITE) && use->registers.first <= pending->registers.first &&
            use->registers.first + use->registers.count >= pending->registers.first + pending->registers.count)
            return true;
    return false;
}

// The variant is a part of an entry's identity, so an entry that changes it is taken out and added again.
static void change_variants(const struct hazard_check *check, const struct step *step, struct flow_state *state)
{
    for (size_t i = 0; i < state->pending.count; i++) {
        struct pending *pending = &state->pending.items[i];
        const struct hazard_rule *rule = &check->rules.items[pending->rule];
        struct pending changed = *pending;
        changed.variant ^= step->groups & rule->across ? changed.variant & DORMANT : 0;
        changed.variant |= step->groups & rule->outlasts ? OUTLASTED : 0;
        if (changed.variant == pending->variant || !pending->left)
            continue;
        pending->left = pending->left_unpadded = 0;
        add_pending(check->program->memory, state, changed);
    }
}

// Moves the pending hazards past a step, which may be one that stands for a cure.
// Returns the groups that the next step must be in for it to matter that this one has ended a hazard.
static uint64_t advance(const struct hazard_check *check, const struct step *step, struct flow_state *state)
{
    const bool is_padding = check->is_needed && (step->is_nop || step->is_wait);
    uint64_t protected = 0;
    uint64_t changes = 0;
    FOR_PENDING (state, pending) {
        const struct hazard_rule *rule = &check->rules.items[pending->rule];
        changes |= step->groups & (rule->across | rule->outlasts);
        if (step->groups & (rule->ends | (pending->variant & OUTLASTED ? rule->outlasts : 0)) ||
            (step->groups & rule->read_by && reads_kind(check->program, step, rule->first.roles)) ||
            replaces(check->program, step, rule, pending)) {
            pending->left = pending->left_unpadded = 0;
            protected |= rule->cure == HAZARD_GROUP_ANY ? rule->second.all : GROUP(ANY);
        } else if (step->groups & rule->counts) {
            pending->left = less(pending->left, step->wait_states);
            pending->left_unpadded = less(pending->left_unpadded, is_padding ? 0 : step->wait_states);
        }
    }
    if (changes)
        change_variants(check, step, state);
    drop_finished(state);
    return protected;
}

// A hazard of the guides is the one to show, and among those the one that needs the most wait states.
static void add_clash(const struct hazard_check *check, const struct pending *pending, struct use use,
                      struct clash *clash)
{
    const struct hazard_rule *rule = &check->rules.items[pending->rule];
    const bool is_minor = rule->name >= FINDING_KIND_COMPILER_HAZARD;
    const bool was_minor = check->rules.items[clash->pending.rule].name >= FINDING_KIND_COMPILER_HAZARD;
    const unsigned wait_states = rule->is_timed ? pending->left : rule->cure == HAZARD_GROUP_ANY;
    if (!clash->pending.left || (is_minor == was_minor ? wait_states > clash->cure.wait_states : was_minor)) {
        clash->pending = *pending;
        clash->use = use;
    }
    if (wait_states > clash->cure.wait_states)
        clash->cure.wait_states = wait_states;
    if (rule->cure == HAZARD_GROUP_VALU && pending->left > clash->cure.valu_count)
        clash->cure.valu_count = pending->left;
    clash->cure.groups |= UINT64_C(1) << rule->cure;
}

static void check_step(const struct hazard_check *check, const struct block *block, uint32_t index,
                       const struct rule_parts *parts, struct flow_state *state, bool is_last)
{
    const struct step *step = &check->program->steps.items[index];
    struct clash clash = {0};
    FOR_PENDING (state, pending) {
        struct use use;
        if (!parts->completes[pending->rule] || pending->variant & DORMANT || !completes(check, pending, step, &use))
            continue;
        if (is_last && check->is_needed)
            mark_padding(check, block, pending, index);
        if (pending->left && check->findings->wanted >> check->rules.items[pending->rule].name & 1)
            add_clash(check, pending, use, &clash);
    }
    if (!clash.cure.groups)
        return;
    if (is_last)
        report(check, step, &clash);
    const unsigned length = clash.cure.wait_states + clash.cure.valu_count;
    const struct step cure = {.groups = clash.cure.groups | GROUP(ANY) | GROUP(NOT_SMEM) | GROUP(NOT_VMEM),
                              .wait_states = (uint8_t)(length ? length : 1),
                              .is_nop = true};
    advance(check, &cure, state);
}

// Each primer has a bit in the state's marks for each pair of scalar registers.
enum { PRIMER_WORDS = MARK_WORDS / PRIMER_COUNT };

static uint64_t *mark_word(struct flow_state *state, enum link link, unsigned scalar)
{
    return &state->marks[(link - LINK_PRIMED) * PRIMER_WORDS + (scalar - FIRST_SGPR) / 2 / 64];
}

static uint64_t mark_bit(unsigned scalar)
{
    return UINT64_C(1) << (scalar - FIRST_SGPR) / 2 % 64;
}

static void fill_marks(struct flow_state *state, enum link link, int byte)
{
    memset(mark_word(state, link, FIRST_SGPR), byte, PRIMER_WORDS * sizeof *state->marks);
}

static void prime(const struct hazard_check *check, const struct step *step, bool at_once, struct flow_state *state)
{
    for (size_t i = 0; i < PRIMER_COUNT; i++) {
        const struct hazard_primer_row *primer = check->rules.primers[i];
        if (!primer || (bool)primer->at_once != at_once)
            continue;
        if (step->groups & (uint64_t)primer->cleared_by)
            fill_marks(state, primer->link, 0);
        FOR_USES (check->program, step, use) {
            const unsigned first = use->registers.first;
            if (primer->until_written && has_roles(use, ROLE(WRITE) | ROLE(GENERAL)))
                for (unsigned scalar = first; scalar < first + use->registers.count; scalar++)
                    *mark_word(state, primer->link, scalar) &= ~mark_bit(scalar);
        }
        FOR_USES (check->program, step, use)
            if (step->groups & GROUP(VALU) && has_roles(use, (uint32_t)primer->roles))
                *mark_word(state, primer->link, use->registers.first) |= mark_bit(use->registers.first);
    }
}

// For where control passes from one function to another.
static void assume_marks(const struct hazard_rules *rules, struct flow_state *state)
{
    for (size_t i = 0; i < PRIMER_COUNT; i++)
        if (rules->primers[i])
            fill_marks(state, rules->primers[i]->link, rules->primers[i]->outlives_calls ? UINT8_MAX : 0);
}

static void start_rule(const struct hazard_check *check, uint8_t number, uint32_t index, struct flow_state *state)
{
    const struct hazard_rule *rule = &check->rules.items[number];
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
        pending.variant = (rule->across ? DORMANT : 0) | half_of(use);
        if (has_roles(use, rule->first.roles) &&
            (rule->link < LINK_PRIMED ||
             *mark_word(state, rule->link, use->registers.first) & mark_bit(use->registers.first)))
            add_pending(check->program->memory, state, pending);
    }
}

static void start_rules(const struct hazard_check *check, const struct rule_parts *parts, uint32_t index,
                        struct flow_state *state)
{
    uint32_t written = 0;
    FOR_USES (check->program, &check->program->steps.items[index], use)
        written |= use->roles & ROLE(WRITE) ? use->roles : 0;
    for (uint8_t part = 0; part < parts->start_count; part++) {
        const uint32_t roles = check->rules.items[parts->starts[part]].first.roles;
        if (!(roles & ROLE(WRITE)) || !(roles & ~written))
            start_rule(check, parts->starts[part], index, state);
    }
}

// The rules can depend on the wave size, so each size has a run of its own.
static void run_block(void *context, const struct block *block, struct flow_state *state, bool is_last)
{
    struct hazard_check *check = context;
    const bool is_ours = block->function->wave64 == target_has(&check->target, FEATURE_WAVE64);
    if (block->is_convention_entry)
        assume_marks(&check->rules, state);
    for (uint32_t i = block->first; i < block->first + block->count; i++) {
        const struct step *step = &check->program->steps.items[i];
        if (!is_ours || !step->groups) {
            state->pending.count = 0;
            continue;
        }
        const struct rule_parts *parts = parts_of(&check->rules, step->groups);
        if (state->pending.count) {
            check_step(check, block, i, parts, state, is_last);
            const uint64_t next = step == last_step(check->program, block) ? UINT64_MAX : step[1].groups;
            if (advance(check, step, state) & next && is_last && check->is_needed)
                check->is_needed[i] = true;
        }
        prime(check, step, true, state);
        start_rules(check, parts, i, state);
        prime(check, step, false, state);
    }
    if (block->is_convention_return)
        assume_marks(&check->rules, state);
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
        // A nop that only a rule which is turned off needs is not idle.
        choose_hazard_rules(&check->target, program->groups, is_needed ? UINT64_MAX : findings->wanted, &check->rules);
        struct dataflow dataflow = {.program = program, .run_block = run_block, .context = check};
        assume_marks(&check->rules, &dataflow.unknown);
        if (check->rules.count)
            solve_dataflow(&dataflow);
        check_forwarding(program, &check->target, findings);
    }
}
