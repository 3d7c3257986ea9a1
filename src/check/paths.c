// Finds paths that leave the code, or enter it at a wrong place.
#include "check/checks.h"

static void check_jump(const struct ir_program *program, const struct ir_block *block,
                       const struct destination *destination, struct findings *findings)
{
    const struct ir_instruction *around = ir_instruction_around(program, destination->place);
    const struct site site = site_of(ir_last(program, block));
    // Data that control never reaches can throw the decoding after it out of instruction.
    if (around && ir_block_of(program, around)->is_reached) {
        struct finding *finding =
            add_finding(findings, FINDING_KIND_BRANCH_TARGET, site, "this goes into the middle of an instruction");
        finding->cause = site_of(around);
        finding->cause_message = "that instruction is here";
    } else if (!around && !destination->symbol && block->exit != IR_CALLS &&
               !is_stated_end(block->function, destination->place)) {
        add_finding(findings, FINDING_KIND_BRANCH_TARGET, site, "this goes to a place outside the code");
    }
}

static void check_end(const struct ir_program *program, const struct ir_block *block, struct findings *findings)
{
    const struct ir_instruction *last = ir_last(program, block);
    while (ir_has_trait(last, TRAIT_PADDING) && last > ir_first(program, block))
        last--;
    // A graphics driver joins a shader from parts, each of which runs on into the next.
    const bool may_be_part = program->code->object.identity.os_abi != OS_ABI_HSA && !block->function->kernel;
    if (!may_be_part && !ir_has_trait(last, TRAIT_TRAPS) && !ir_has_trait(last, TRAIT_CALL))
        add_finding(findings, FINDING_KIND_MISSING_END, site_of(last), "a path runs off the end of the %s",
                    block->function->kernel ? "kernel: s_endpgm is missing" : "function");
}

void check_paths(const struct ir_program *program, struct findings *findings)
{
    for (size_t i = 0; i < program->blocks.count; i++) {
        const struct ir_block *block = &program->blocks.items[i];
        if (!block->is_certain)
            continue;
        const struct ir_instruction *unknown = ir_first(program, block);
        while (block->has_unknown && unknown->code.form)
            unknown++;
        if (!unknown->code.form)
            add_finding(findings, FINDING_KIND_UNKNOWN_INSTRUCTION, site_of(unknown),
                        "a path reaches bytes that are no instruction of %s", program->code->target.processor->name);
        FOR_JUMPS (program, block, jump)
            if (unknown->code.form && jump->to == NO_INSTRUCTION)
                check_jump(program, block, &jump->destination, findings);
        if (block->next == NO_BLOCK && (block->exit == IR_FALLS || block->exit == IR_BRANCHES))
            check_end(program, block, findings);
    }
}
