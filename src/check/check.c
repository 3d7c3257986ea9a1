#include "check/check.h"

#include "check/checks.h"

// On RDNA 1 the assembler puts an s_nop after a branch of one certain length.
static bool may_pad_branch(const struct program *program, uint32_t step)
{
    return target_has(&program->code->target, FEATURE_BRANCH_OFFSET_3F_BUG) && step &&
           program->steps.items[step - 1].groups & GROUP(BRANCH);
}

static void report_idle(const struct program *program, const bool *is_needed, struct findings *findings)
{
    const struct target *target = &program->code->target;
    const bool knows_nops = target_has(target, FEATURE_HAZARD_RULES);
    const struct wait none = no_wait();
    for (size_t i = 0; i < program->blocks.count; i++) {
        const struct block *block = &program->blocks.items[i];
        for (uint32_t j = block->first; block->is_reached && j < block->first + block->count; j++) {
            const struct step *step = &program->steps.items[j];
            if (!is_needed[j] && step->is_wait && memcmp(&step->wait, &none, sizeof none) != 0)
                add_finding(findings, FINDING_KIND_REDUNDANT_WAIT, site_of(step),
                            "no path has anything in flight that this waits for");
            else if (!is_needed[j] && step->is_nop && knows_nops && !may_pad_branch(program, j))
                add_finding(findings, FINDING_KIND_REDUNDANT_NOP, site_of(step), "no known hazard needs this s_nop");
        }
    }
}

void check_code(const struct code_object *code, struct findings *findings, struct program *program)
{
    const uint64_t wanted = findings->wanted;
    *program = (struct program){0};
    check_declarations(code, findings);
    if (wanted & ~DECLARATION_FINDINGS) {
        program_build(findings->memory, code, NULL, program);
        bool *is_needed =
            wanted & REDUNDANCY_FINDINGS ? MEMORY_ARRAY(findings->memory, bool, program->steps.count + 1) : NULL;
        check_paths(program, findings);
        check_resources(program, findings);
        if (wanted & (WAIT_FINDINGS | REDUNDANCY_FINDINGS))
            check_waits(program, findings, is_needed);
        if (wanted & (HAZARD_FINDINGS | REDUNDANCY_FINDINGS))
            check_hazards(program, findings, is_needed);
        if (is_needed)
            report_idle(program, is_needed, findings);
    }
    sort_findings(findings);
}

void check_structure(const struct code_object *code, const bool *functions, struct findings *findings)
{
    check_declarations(code, findings);
    if (functions && findings->wanted & ~DECLARATION_FINDINGS) {
        struct program program;
        program_build(findings->memory, code, functions, &program);
        check_paths(&program, findings);
        check_resources(&program, findings);
    }
    sort_findings(findings);
}

bool is_unchecked(const struct code_object *code, const struct unchecked_row *row)
{
    struct target target = code->target;
    bool holds = false;
    for (size_t i = 0; i < code->functions.count && !holds; i++) {
        if (!i || code->functions.items[i].wave64 != code->functions.items[i - 1].wave64) {
            function_target(code, &code->functions.items[i], &target);
            holds = target_meets(&target, row->when);
        }
    }
    return holds;
}
