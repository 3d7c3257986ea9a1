// Finds LDS and scratch that a kernel uses, with the functions that it calls, and does not ask for.
#include "check/launch/launch.h"
#include "codec/fields.h"
#include "codec/select.h"

#include <inttypes.h>

enum segment { SEGMENT_LDS, SEGMENT_SCRATCH };

struct segment_use {
    const struct ir_instruction *first;
    const struct ir_instruction *furthest; // The access whose own offset is the largest.
    int64_t offset;
    bool reads_aperture, has_atomics;
    bool is_in_prologue; // Some access is in the first block of a function.
};

static bool reaches_lds(const struct ir_program *program, const struct ir_instruction *instruction)
{
    const enum instruction_class class = instruction_class(&instruction->code);
    if (class == INSTRUCTION_CLASS_SMEM ||
        (class != INSTRUCTION_CLASS_LDS && ir_operands(program, instruction)->roles & ROLE(RESULT)))
        return false;
    FOR_ROWS (lds_access, row)
        if (target_meets(program->target, row->when) && selects(&row->which, &instruction->code))
            return true;
    return false;
}

static bool reaches_scratch(const struct ir_program *program, const struct ir_block *block,
                            const struct ir_instruction *instruction)
{
    if (instruction_class(&instruction->code) == INSTRUCTION_CLASS_SCRATCH)
        return true;
    if (block->function->kernel || !is_typed_function(block->function))
        return false;
    const struct ir_operand *buffer = ir_operand_in(program, instruction, FIELD_SRSRC);
    const struct ir_operand *offset = ir_operand_in(program, instruction, FIELD_SOFFSET);
    FOR_ROWS (scratch_convention, row)
        if (target_meets(program->target, row->when) && buffer && buffer->registers.first == FIRST_SGPR + row->buffer &&
            offset && offset->registers.count)
            return true;
    return false;
}

static bool reaches(const struct ir_program *program, const struct ir_block *block,
                    const struct ir_instruction *instruction, enum segment segment)
{
    return segment == SEGMENT_LDS ? reaches_lds(program, instruction) : reaches_scratch(program, block, instruction);
}

// Other operands that name an aperture have no number, so the instruction itself is asked.
static bool reads_aperture(const struct ir_program *program, const struct ir_instruction *instruction,
                           enum segment segment)
{
    bool has_special = false;
    FOR_OPERANDS (program, instruction, operand)
        has_special |= operand->kind == OPERAND_SPECIAL && !operand->registers.count;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    for (size_t i = has_special ? instruction_operands(program->target, &instruction->code, operands) : 0; i-- > 0;)
        if (operands[i].kind == OPERAND_SPECIAL &&
            (segment == SEGMENT_LDS ? operands[i].index == SPECIAL_REGISTER_SHARED_BASE
                                    : operands[i].index == SPECIAL_REGISTER_PRIVATE_BASE ||
                                          operands[i].index == SPECIAL_REGISTER_FLAT_SCRATCH_BASE_HI))
            return true;
    return false;
}

// In bytes; of two, the larger.
static int64_t own_offset(const struct instruction *instruction)
{
    const struct layout *layout = form_layout(instruction->form);
    if (!find_slot(layout, FIELD_OFFSET1)) {
        const struct slot *slot = find_slot(layout, FIELD_OFFSET);
        return slot ? get_number(instruction, slot) : 0;
    }
    const int64_t first = get_field(instruction, FIELD_OFFSET0);
    const int64_t second = get_field(instruction, FIELD_OFFSET1);
    FOR_ROWS (lds_offset_unit, row)
        if (selects(&row->which, instruction))
            return (first > second ? first : second) * row->bytes;
    return 0;
}

static void note_access(const struct ir_block *block, const struct ir_instruction *instruction, enum segment segment,
                        struct segment_use *use)
{
    use->first = use->first ? use->first : instruction;
    use->is_in_prologue |= block->starts_function;
    const enum instruction_class own = segment == SEGMENT_LDS ? INSTRUCTION_CLASS_LDS : INSTRUCTION_CLASS_SCRATCH;
    const int64_t offset = instruction_class(&instruction->code) == own ? own_offset(&instruction->code) : 0;
    if (offset > use->offset) {
        use->offset = offset;
        use->furthest = instruction;
    }
}

static struct segment_use use_by(const struct ir_program *program, struct ir_walk *walk, const struct kernel *kernel,
                                 enum segment segment)
{
    struct segment_use use = {0};
    const struct ir_instruction *entry = ir_instruction_around(program, kernel->entry);
    ir_walk_from(program, walk, entry ? entry->block : NO_BLOCK);
    for (const struct ir_block *block; (block = ir_visit(program, walk));) {
        FOR_INSTRUCTIONS (program, block, instruction) {
            use.has_atomics |= ir_has_trait(instruction, TRAIT_ATOMIC);
            if (!instruction->event)
                use.reads_aperture |= reads_aperture(program, instruction, segment);
            else if (reaches(program, block, instruction, segment))
                note_access(block, instruction, segment, &use);
        }
    }
    return use;
}

// A launch can add LDS to the kernel's own. OpenCL and assembly say so with an argument, but HIP and other compilers
// leave no sign; those give no argument a .type_name.
static bool may_add_lds(const struct launch *launch, const struct kernel *kernel)
{
    const struct metadata arguments = metadata_list(kernel->metadata, ".args");
    bool has_type_names = false;
    for (size_t i = 0; i < arguments.count; i++) {
        const struct slice kind = metadata_text(&arguments.items[i], ".value_kind");
        if (slice_is(kind, "dynamic_shared_pointer") || slice_is(kind, "hidden_dynamic_lds_size"))
            return true;
        has_type_names |= metadata_get(&arguments.items[i], ".type_name") != NULL;
    }
    return entry_state_of(launch, kernel)->is_compiled && !has_type_names;
}

static void report(const struct kernel *kernel, enum segment segment, uint64_t size, struct segment_use use,
                   struct findings *findings)
{
    const struct shared_size *name = &shared_sizes[segment == SEGMENT_LDS ? SHARED_LDS : SHARED_SCRATCH];
    const enum finding_kind kind =
        segment == SEGMENT_LDS ? FINDING_KIND_UNREQUESTED_LDS : FINDING_KIND_UNREQUESTED_SCRATCH;
    struct finding *finding =
        size ? add_finding(findings, kind, site_of(use.furthest),
                           "this offset is %" PRId64 ", but '%.*s' asks for only %" PRIu64 " bytes of %s", use.offset,
                           SLICE_ARGS(kernel->name), size, name->what)
             : add_finding(findings, kind, site_of(use.first), "this uses %s, but '%.*s' asks for none%s", name->what,
                           SLICE_ARGS(kernel->name),
                           segment == SEGMENT_LDS
                               ? ", and has no hidden_dynamic_lds_size argument to say that its launch does"
                               : "");
    finding->subject = size + 1;
    finding->cause = metadata_site(kernel, metadata_get(kernel->metadata, name->key));
    finding->cause_message = kernel->metadata_where || !kernel->metadata ? "the size is here" : NULL;
}

static void check_enabled(const struct target *target, const struct kernel *kernel, const struct ir_instruction *access,
                          struct findings *findings)
{
    if (!access || kernel_field(target, kernel, "enable_private_segment", 1))
        return;
    struct finding *finding =
        add_finding(findings, FINDING_KIND_UNREQUESTED_SCRATCH, site_of(access),
                    "this uses scratch, but the descriptor of '%.*s' lacks .amdhsa_enable_private_segment 1",
                    SLICE_ARGS(kernel->name));
    finding->subject = UINT64_MAX;
    blame_descriptor(finding, kernel);
}

static void check_kernel(const struct launch *launch, struct ir_walk *walk, const struct kernel *kernel,
                         enum segment segment, bool takes_empty)
{
    const struct ir_program *program = launch->program;
    const struct shared_size *name = &shared_sizes[segment == SEGMENT_LDS ? SHARED_LDS : SHARED_SCRATCH];
    // Where the two differ, that is reported already.
    const uint64_t given = size_at_launch(program->target, kernel, name);
    const uint64_t size = given ? given : size_in_descriptor(program->target, kernel, name);
    const bool may_grow = segment == SEGMENT_LDS ? may_add_lds(launch, kernel)
                                                 : kernel_field(program->target, kernel, "uses_dynamic_stack", 0);
    if (kernel->is_version2 || takes_empty != (!size && !may_grow))
        return;
    struct segment_use use = use_by(program, walk, kernel, segment);
    if (segment == SEGMENT_SCRATCH && entry_state_of(launch, kernel)->scratch_access)
        use.first = entry_state_of(launch, kernel)->scratch_access;
    // A compiler may fold an offset that a negative address makes up for.
    const bool is_past = size && use.offset >= (int64_t)size && !entry_state_of(launch, kernel)->is_compiled;
    // Code may ask whether a flat address lies in the segment, with a branch for the case that it does. Compilers do so
    // for atomics, and otherwise read the aperture of scratch to point at their own.
    const bool may_test = use.reads_aperture && (segment == SEGMENT_LDS || use.has_atomics);
    const bool is_certain = use.first && (!may_test || use.is_in_prologue);
    if (!may_grow && (is_past || (!size && is_certain)))
        report(kernel, segment, size, use, launch->findings);
    else if (segment == SEGMENT_SCRATCH && !takes_empty)
        check_enabled(program->target, kernel, use.first, launch->findings);
}

static bool has_any_access(const struct launch *launch, enum segment segment)
{
    const struct ir_program *program = launch->program;
    for (size_t i = 0; segment == SEGMENT_SCRATCH && i < program->code->kernels.count; i++)
        if (launch->entries[i].scratch_access)
            return true;
    FOR_BLOCKS (program, block)
        FOR_INSTRUCTIONS (program, block, instruction)
            if (instruction->event && reaches(program, block, instruction, segment))
                return true;
    return false;
}

// Code that several kernels share is looked at once, so those that ask for nothing go first.
void check_segments(const struct launch *launch)
{
    const struct ir_program *program = launch->program;
    for (enum segment segment = SEGMENT_LDS; segment <= SEGMENT_SCRATCH; segment++) {
        if (!has_any_access(launch, segment))
            continue;
        struct ir_walk walk = {0};
        for (int takes_empty = 1; takes_empty >= 0; takes_empty--)
            for (size_t i = 0; i < program->code->kernels.count; i++)
                check_kernel(launch, &walk, &program->code->kernels.items[i], segment, takes_empty);
        ir_end_walk(program, &walk);
    }
}
