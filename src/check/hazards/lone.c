// The hazards that have no first instruction: a register that is unsafe to read, and the way in which a kernel starts.
#include "check/hazards/hazards.h"

static void check_registers(const struct path_check *check, const struct unsafe_register_row *row)
{
    const struct ir_program *program = check->program;
    FOR_BLOCKS (program, block)
        FOR_INSTRUCTIONS (program, block, instruction)
            FOR_OPERANDS (program, instruction, operand)
                if (block->is_reached && operand->kind == OPERAND_SPECIAL && !operand->registers.count &&
                    operand->value == row->special)
                    add_finding(check->findings, FINDING_KIND_STRICT_HAZARD, site_of(instruction), "%s", row->message)
                        ->rule = row;
}

// The start of a clause that comes before any vector memory instruction has run alone, or NULL.
static const struct ir_instruction *first_clause(const struct ir_program *program, const struct grouping *grouping,
                                                 const struct ir_block *block)
{
    for (;; block = &program->blocks.items[block->next]) {
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            const struct ir_instruction *instruction = &program->instructions.items[i];
            if (instruction->operation == OPERATION_S_CLAUSE)
                return instruction;
            if (IN_GROUP(*groups_of(grouping, i), VMEM))
                return instruction < ir_last(program, block) && IN_GROUP(*groups_of(grouping, i + 1), VMEM)
                           ? instruction
                           : NULL;
        }
        if (block->next == NO_BLOCK)
            return NULL;
    }
}

static void check_entries(const struct path_check *check, const struct grouping *grouping,
                          const struct entry_sequence_row *row)
{
    FOR_BLOCKS (check->program, block) {
        const struct ir_instruction *clause = starts_wave(block) ? first_clause(check->program, grouping, block) : NULL;
        if (clause)
            add_finding(check->findings, FINDING_KIND_STRICT_HAZARD, site_of(clause),
                        "a clause comes before any vector memory instruction has run alone; LLVM starts each kernel "
                        "with '%s' and '%s'",
                        row->first, row->second)
                ->rule = row;
    }
}

void check_lone_hazards(const struct path_check *check, const struct grouping *grouping)
{
    FOR_ROWS (unsafe_register, row)
        if (target_meets(check->target, row->when))
            check_registers(check, row);
    FOR_ROWS (entry_sequence, row)
        if (target_meets(check->target, row->when))
            check_entries(check, grouping, row);
}
