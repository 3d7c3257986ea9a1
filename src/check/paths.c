// Finds paths that leave the code, or enter it at a wrong place.
#include "check/checks.h"

static void check_branch(const struct program *program, const struct block *block, struct findings *findings)
{
    const struct destination *destination = &block->destination;
    const struct step *around = step_around(program, destination->place);
    const struct site site = site_of(last_step(program, block));
    // Data that control never reaches can throw the decoding after it out of step.
    if (around && block_of(program, around)->is_reached) {
        struct finding *finding =
            add_finding(findings, FINDING_KIND_BRANCH_TARGET, site, "this goes into the middle of an instruction");
        finding->cause = site_of(around);
        finding->cause_message = "that instruction is here";
    } else if (!around && !destination->symbol && block->exit != FLOW_CALLS &&
               !is_stated_end(block->function, destination->place)) {
        add_finding(findings, FINDING_KIND_BRANCH_TARGET, site, "this goes to a place outside the code");
    }
}

static void check_end(const struct program *program, const struct block *block, struct findings *findings)
{
    const struct step *last = last_step(program, block);
    while (last->is_padding && last > &program->steps.items[block->first])
        last--;
    if (!last->may_not_return)
        add_finding(findings, FINDING_KIND_MISSING_END, site_of(last), "a path runs off the end of the %s",
                    block->function->kernel ? "kernel: s_endpgm is missing" : "function");
}

void check_paths(const struct program *program, struct findings *findings)
{
    for (size_t i = 0; i < program->blocks.count; i++) {
        const struct block *block = &program->blocks.items[i];
        if (!block->is_certain)
            continue;
        const struct step *unknown = &program->steps.items[block->first];
        while (unknown->groups && unknown < last_step(program, block))
            unknown++;
        if (!unknown->groups)
            add_finding(findings, FINDING_KIND_UNKNOWN_INSTRUCTION, site_of(unknown),
                        "a path reaches bytes that are no instruction of %s", program->code->target.processor->name);
        else if (block->taken == NO_BLOCK && (block->exit == FLOW_JUMPS || block->exit == FLOW_BRANCHES ||
                                              (block->exit == FLOW_CALLS && block->destination.place.section)))
            check_branch(program, block, findings);
        if (block->next == NO_BLOCK && (block->exit == FLOW_FALLS || block->exit == FLOW_BRANCHES))
            check_end(program, block, findings);
    }
}
