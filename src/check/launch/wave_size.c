// Finds code that was assembled for one wave size under a descriptor for the other.
//
// Most instructions are the same in both sizes. In a source, the first one whose lane mask would have another width is
// reported. A code object does not say what it was assembled for, but wave32 code never sets the high half of EXEC.
#include "check/launch/launch.h"
#include "codec/operands.h"
#include "object/code_summary.h"

static bool means_the_same(const struct target *assembled, const struct instruction *instruction,
                           const struct target *launched, const char *bytes)
{
    struct instruction other;
    struct operand ours[INSTRUCTION_MAX_OPERANDS];
    struct operand theirs[INSTRUCTION_MAX_OPERANDS];
    if (!decode_instruction(launched, bytes, instruction->size, &other))
        return false;
    const size_t count = instruction_operands(assembled, instruction, ours);
    const size_t other_count = instruction_operands(launched, &other, theirs);
    for (size_t i = 0; i < count && i < other_count; i++) {
        const bool is_null = ours[i].kind == OPERAND_SPECIAL && ours[i].index == SPECIAL_REGISTER_NULL;
        if (!(ours[i].flags & OPERAND_IMPLICIT) && !is_null && ours[i].count != theirs[i].count)
            return false;
    }
    return true;
}

// Returns where the search ended, which is `end` if nothing differs.
static uint64_t find_difference(const struct code_object *code, const struct function *function, uint64_t at,
                                uint64_t end)
{
    struct target launched;
    function_target(code, function, &launched);
    struct target assembled = launched;
    target_set_feature(&assembled, FEATURE_WAVE64, !function->wave64);
    const char *bytes = function->section->data;
    for (struct instruction instruction; decode_instruction(&assembled, bytes + at, end - at, &instruction);
         at += instruction.size)
        if (!means_the_same(&assembled, &instruction, &launched, bytes + at))
            return at;
    return end;
}

static void check_run(const struct code_object *code, const struct code_run *run, bool *is_reported,
                      struct findings *findings)
{
    const struct object_section *section = code->object.sections.items[run->section];
    const struct function *last = code->functions.items + code->functions.count;
    for (const struct function *function = function_at(code, (struct place){section, run->start});
         function && function < last && function->section == section && function->start < run->end; function++) {
        const uint64_t start = function->start > run->start ? function->start : run->start;
        const uint64_t end = function->end < run->end ? function->end : run->end;
        if (!function->kernel || function->wave64 == run->wave64 || start >= end ||
            is_reported[function - code->functions.items])
            continue;
        const uint64_t at = find_difference(code, function, start, end);
        if (at == end)
            continue;
        is_reported[function - code->functions.items] = true;
        struct finding *finding = add_finding(
            findings, FINDING_KIND_WAVE_SIZE, (struct site){.place = {section, at}},
            "this is assembled for wave%d, but the descriptor of '%.*s' asks for wave%d, where its "
            "registers have another width; -mattr=+wavefrontsize%d assembles for that",
            run->wave64 ? 64 : 32, SLICE_ARGS(function->kernel->name), run->wave64 ? 32 : 64, run->wave64 ? 32 : 64);
        blame_descriptor(finding, function->kernel);
    }
}

void check_assembled_wave_size(const struct code_object *code, struct findings *findings)
{
    bool has_kernel_of_size[2] = {false, false};
    for (size_t i = 0; i < code->kernels.count; i++)
        has_kernel_of_size[code->kernels.items[i].wave64] = true;
    bool *is_reported = MEMORY_ARRAY(findings->memory, bool, code->functions.count);
    for (size_t i = 0; code->summary && i < code->summary->count; i++)
        if (has_kernel_of_size[!code->summary->runs[i].wave64])
            check_run(code, &code->summary->runs[i], is_reported, findings);
}

// The first scalar write of EXEC's low half, if the function has none of its high half; or NULL.
static const struct ir_instruction *half_write(const struct ir_program *program, size_t index)
{
    const struct ir_instruction *all = program->instructions.items;
    const size_t end =
        index + 1 < program->functions.count ? program->functions.items[index + 1].first : program->instructions.count;
    const struct ir_instruction *found = NULL;
    for (const struct ir_instruction *instruction = all + program->functions.items[index].first;
         instruction < all + end; instruction++) {
        if (!instruction->code.form || instruction_class(&instruction->code) != INSTRUCTION_CLASS_SALU)
            continue;
        // An instruction that also saves EXEC is as wide as the copy that it makes.
        const struct span result = ir_operands(program, instruction)->registers;
        FOR_OPERANDS (program, instruction, operand) {
            if (!has_roles(operand, ROLE(WRITE) | ROLE(EXEC)))
                continue;
            if (result.count == 2 || result.first == SPECIAL(EXEC_HI))
                return NULL;
            found = found ? found : instruction;
        }
    }
    return found;
}

void check_exec_width(const struct ir_program *program, struct findings *findings)
{
    if (has_finding(findings, FINDING_KIND_WAVE_SIZE))
        return;
    for (size_t i = 0; target_has(program->target, FEATURE_WAVE32_SUPPORT) && i < program->functions.count; i++) {
        const struct kernel *kernel = program->functions.items[i].function->kernel;
        const struct ir_instruction *write = kernel && kernel->wave64 ? half_write(program, i) : NULL;
        if (!write)
            continue;
        struct finding *finding =
            add_finding(findings, FINDING_KIND_WAVE_SIZE, site_of(write),
                        "'%.*s' only ever sets exec_lo, as wave32 code does, but its descriptor asks for wave64",
                        SLICE_ARGS(kernel->name));
        finding->subject = 1;
        blame_descriptor(finding, kernel);
    }
}
