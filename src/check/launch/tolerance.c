#include "check/launch/tolerance.h"

#include "base/bytes.h"
#include "codec/select.h"

static bool has_same_sources(struct half half)
{
    for (const struct ir_operand *a = half.first; a < half.end; a++)
        for (const struct ir_operand *b = a + 1; b < half.end; b++)
            if (has_roles(a, ROLE(PLAIN)) && has_roles(b, ROLE(PLAIN)) && a->registers.first == b->registers.first)
                return true;
    return false;
}

static bool has_masking_source(struct half half, bool zero_masks)
{
    for (const struct ir_operand *operand = half.first; operand < half.end; operand++)
        if (has_roles(operand, ROLE(SOURCE) | ROLE(EXEC)) ||
            (zero_masks && operand->kind == OPERAND_CONSTANT && !operand->value))
            return true;
    return false;
}

static enum tolerance tolerance_of_form(const struct target *target, const struct form *form)
{
    FOR_ROWS (unset_tolerance, row)
        if (target_meets(target, row->when) && selects_form(&row->which, form))
            return row->tolerance;
    return TOLERANCE_NONE;
}

enum tolerance tolerance_of(struct tolerance_cache *cache, const struct target *target, struct half half)
{
    struct known_form *known = &cache->forms[(uintptr_t)half.form / sizeof *half.form % COUNT_OF(cache->forms)];
    if (known->form != half.form)
        *known = (struct known_form){half.form, tolerance_of_form(target, half.form)};
    const bool cancels = known->tolerance == TOLERANCE_CANCELS;
    if (!cancels && known->tolerance != TOLERANCE_MASKS)
        return known->tolerance;
    return (cancels && has_same_sources(half)) || has_masking_source(half, !cancels) ? TOLERANCE_MERGES
                                                                                     : TOLERANCE_NONE;
}

// A spill, which is how a compiler stores a value that it never made.
static bool stores_to_scratch(const struct ir_program *program, struct half half)
{
    const struct ir_operand *address = ir_operand_in(program, half.instruction, FIELD_VADDR);
    const enum instruction_class class = instruction_class(&half.instruction->code);
    return form_has_trait(half.form, TRAIT_STORES) &&
           (class == INSTRUCTION_CLASS_SCRATCH ||
            (class == INSTRUCTION_CLASS_BUFFER && address && address->kind == OPERAND_OFF));
}

// LLVM adds the wave's offset to the address of scratch even if the kernel has neither. And it copies the store of a
// variable onto a path, such as round a loop, on which the variable has no value.
static bool is_compilers_habit(const struct launch *launch, struct half half, const struct ir_operand *source)
{
    const struct ir_program *program = launch->program;
    const struct ir_block *block = ir_block_of(program, half.instruction);
    const struct kernel *kernel = block->function->kernel;
    if (!kernel || !entry_state_of(launch, kernel)->is_compiled)
        return false;
    if (!block->starts_function)
        return source->roles & ROLE(DATA) && !(source->roles & ROLE(WRITE));
    const struct span system = entry_state_of(launch, kernel)->system_sgprs;
    return form_has_trait(half.form, TRAIT_ADDS) && !target_has(program->target, FEATURE_ARCHITECTED_FLAT_SCRATCH) &&
           source->registers.first == system.first + system.count &&
           !size_at_launch(program->target, kernel, &shared_sizes[SHARED_SCRATCH]);
}

bool needs_source(const struct launch *launch, struct half half, enum tolerance tolerance,
                  const struct ir_operand *source, uint64_t unset)
{
    if (tolerance == TOLERANCE_IGNORES || is_compilers_habit(launch, half, source))
        return false;
    const enum instruction_class class = instruction_class(&half.instruction->code);
    const bool is_all_unset = unset == low_mask(source->registers.count);
    if (tolerance == TOLERANCE_NO_M0)
        return !(source->roles & ROLE(M0));
    // A flat instruction needs FLAT_SCRATCH only if its address lies there.
    if (source->roles & (ROLE(MASK) | ROLE(LANE)) || source->flags & OPERAND_IMPLICIT)
        return class != INSTRUCTION_CLASS_FLAT && (tolerance == TOLERANCE_NONE || is_all_unset);
    if (tolerance == TOLERANCE_CARRIES)
        return unset & 1;
    if (tolerance != TOLERANCE_NONE || (source->roles & ROLE(DATA) && stores_to_scratch(launch->program, half)))
        return false;
    const bool may_be_padded =
        ((class == INSTRUCTION_CLASS_VALU || class == INSTRUCTION_CLASS_SALU) && source->type != VALUE_TYPE_F64) ||
        (class == INSTRUCTION_CLASS_IMAGE && source->roles & ROLE(VECTOR)) || source->roles & ROLE(DATA);
    return !may_be_padded || is_all_unset;
}
