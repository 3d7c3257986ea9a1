#include "ir/ir.h"

#include "base/search.h"

const struct ir_instruction *ir_instruction_around(const struct ir_program *program, struct place place)
{
    if (!place.section)
        return NULL;
    const struct ir_instruction *all = program->instructions.items;
    const size_t after =
        PARTITION_POINT(program->instructions.count, i,
                        all[i].place.section == place.section ? all[i].place.offset <= place.offset
                                                              : all[i].place.section->ordinal < place.section->ordinal);
    const struct ir_instruction *found = after ? &all[after - 1] : NULL;
    return found && found->place.section == place.section && place.offset - found->place.offset < found->code.size
               ? found
               : NULL;
}

const struct ir_operand *ir_operand_in(const struct ir_program *program, const struct ir_instruction *instruction,
                                       enum field field)
{
    FOR_OPERANDS (program, instruction, operand)
        if (operand->field == field)
            return operand;
    return NULL;
}

const struct ir_operand *ir_source(const struct ir_program *program, const struct ir_instruction *instruction,
                                   unsigned number)
{
    const struct ir_operand *tied = NULL;
    FOR_OPERANDS (program, instruction, operand) {
        if (operand->flags & (OPERAND_IMPLICIT | OPERAND_SECOND_HALF))
            continue;
        if (operand->flags & OPERAND_WRITTEN)
            tied = operand->flags & OPERAND_READ && !tied ? operand : tied;
        else if (!number--)
            return operand;
    }
    return number ? NULL : tied;
}

void ir_walk_from(const struct ir_program *program, struct ir_walk *walk, uint32_t block)
{
    if (block == NO_BLOCK)
        return;
    if (!walk->is_seen)
        walk->is_seen = memory_zeroed(program->memory, program->blocks.count, 1);
    if (!walk->is_seen[block])
        *VECTOR_PUSH(program->memory, walk->waiting) = block;
    walk->is_seen[block] = true;
}

const struct ir_block *ir_visit(const struct ir_program *program, struct ir_walk *walk)
{
    if (!walk->waiting.count)
        return NULL;
    const struct ir_block *block = &program->blocks.items[walk->waiting.items[--walk->waiting.count]];
    ir_walk_from(program, walk, block->next);
    FOR_JUMPS (program, block, jump)
        ir_walk_from(program, walk, ir_jump_target(program, jump));
    return block;
}

void ir_end_walk(const struct ir_program *program, struct ir_walk *walk)
{
    memory_free(program->memory, walk->is_seen);
    memory_free(program->memory, walk->waiting.items);
    *walk = (struct ir_walk){0};
}

void ir_free(struct ir_program *program)
{
    void *const lists[] = {program->functions.items, program->instructions.items, program->operands.items,
                           program->waits.items,     program->jumps.items,        program->blocks.items,
                           program->calls.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        memory_free(program->memory, lists[i]);
    *program = (struct ir_program){.memory = program->memory};
}
