#include "check/check.h"

#include "check/checks.h"
#include "ir/read.h"

// On RDNA 1 the assembler puts an s_nop after a branch of one certain length.
static bool may_pad_branch(const struct ir_program *program, const struct ir_instruction *instruction)
{
    return target_has(program->target, FEATURE_BRANCH_OFFSET_3F_BUG) && ir_number(program, instruction) &&
           ir_has_trait(instruction - 1, TRAIT_JUMPS) && !ir_has_trait(instruction - 1, TRAIT_INDIRECT);
}

static void report_idle(const struct ir_program *program, const bool *is_needed, struct findings *findings)
{
    const bool knows_nops = target_has(program->target, FEATURE_HAZARD_RULES);
    FOR_BLOCKS (program, block) {
        FOR_INSTRUCTIONS (program, block, instruction) {
            if (!block->is_reached || is_needed[ir_number(program, instruction)])
                continue;
            if (is_memory_wait(instruction))
                add_finding(findings, FINDING_KIND_REDUNDANT_WAIT, site_of(instruction),
                            "no path has anything in flight that this waits for");
            else if (instruction->operation == OPERATION_S_NOP && knows_nops && !may_pad_branch(program, instruction))
                add_finding(findings, FINDING_KIND_REDUNDANT_NOP, site_of(instruction),
                            "no known hazard needs this s_nop");
        }
    }
}

void check_code(const struct code_object *code, struct findings *findings, struct ir_program *program)
{
    const uint64_t wanted = findings->wanted;
    *program = (struct ir_program){0};
    check_declarations(code, findings);
    if (wanted & ~DECLARATION_FINDINGS) {
        ir_read(findings->memory, code, NULL, program);
        bool *is_needed =
            wanted & REDUNDANCY_FINDINGS ? MEMORY_ARRAY(findings->memory, bool, program->instructions.count + 1) : NULL;
        check_paths(program, findings);
        check_resources(program, findings);
        if (wanted & LAUNCH_FINDINGS)
            check_launch(program, findings);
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
        struct ir_program program;
        ir_read(findings->memory, code, functions, &program);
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
