// The banks of VGPRs across branches, where a reading in a straight line would forget them or name the wrong ones.
#include "dis/objdump/parts.h"
#include "ir/read.h"

static bool switches_banks(const struct target *target, const struct function *function)
{
    struct instruction instruction;
    for (uint64_t at = function->start, size; at < function->end; at += size ? size : 4) {
        size = decode_instruction(target, function->section->data + at, function->end - at, &instruction);
        if (size && may_change_modes(form_operation(instruction.form)) &&
            uses_banks(modes_after_switch(&instruction, INITIAL_MODES)))
            return true;
    }
    return false;
}

const struct ir_program *follow_banks(const struct dump *dump, const struct target *target)
{
    if (!target_has(target, FEATURE_VGPR_BANKS))
        return NULL;
    struct memory *memory = dump->job->memory;
    struct elf_file quiet = *dump->elf;
    quiet.memory = memory;
    quiet.diagnostics = &(struct diagnostics){0};
    struct code_object *code = MEMORY_NEW(memory, struct code_object);
    if (!code_object_read(&quiet, target, code) || code->target.processor != target->processor)
        return NULL;
    bool switches = false;
    for (size_t i = 0; !switches && i < code->functions.count; i++)
        switches = !code->functions.items[i].is_data && switches_banks(target, &code->functions.items[i]);
    struct ir_program *program = switches ? MEMORY_NEW(memory, struct ir_program) : NULL;
    if (program)
        ir_read(memory, code, NULL, program);
    return program;
}

struct section_banks banks_in(const struct ir_program *program, const struct elf_section *section)
{
    for (size_t i = 0; program && i < program->code->object.sections.count; i++) {
        const struct object_section *own = program->code->object.sections.items[i];
        if (own->data == section->contents.data && own->size == section->size)
            return (struct section_banks){program, own};
    }
    return (struct section_banks){0};
}

ir_modes banks_at(struct section_banks banks, uint64_t offset, ir_modes listed)
{
    const struct ir_instruction *instruction =
        banks.program ? ir_instruction_around(banks.program, (struct place){banks.section, offset}) : NULL;
    const bool is_known =
        instruction && instruction->place.offset == offset && ir_block_of(banks.program, instruction)->is_certain;
    return is_known ? instruction->modes : listed;
}
