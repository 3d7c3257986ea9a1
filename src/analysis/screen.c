// Clears most functions of the findings that read the code, from the assembler's outline alone.
//
// A function is sound if, from its start to an instruction after which control does not go on, it has nothing but
// instructions and padding, its branches go to labels in that range, and its kernel has the registers that it names.
#include "analysis/screen.h"

#include "analysis/checks.h"
#include "analysis/mnemonic.h"
#include "analysis/pc_sequence.h"
#include "base/bytes.h"
#include "base/sort.h"

struct survey {
    const struct code_object *code;
    const struct function *function;
    struct stretch peak;
    uint64_t closed_end;  // The end of the last instruction after which control does not go on.
    uint64_t last_target; // The furthest place that a branch goes to.
    bool reads_pc, is_indirect;
};

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    return a->section != b->section ? (a->section > b->section) - (a->section < b->section)
                                    : (a->start > b->start) - (a->start < b->start);
}

static bool is_padding(const struct survey *survey, uint64_t start, uint64_t end)
{
    const char *bytes = survey->function->section->data;
    struct instruction instruction;
    if (start == end)
        return true;
    if (end < start || !decode_instruction(&survey->code->target, bytes + start, end - start, &instruction) ||
        !instruction_has_trait(&instruction, TRAIT_PADDING))
        return false;
    return (end - start) % instruction.size == 0 &&
           memcmp(bytes + start, bytes + start + instruction.size, end - start - instruction.size) == 0;
}

static bool note_branch(struct survey *survey, const struct stretch *stretch, const struct instruction *branch)
{
    const struct function *function = survey->function;
    struct destination destination;
    if (!stretch->goes_to_label ||
        !branch_destination(survey->code, (struct place){function->section, stretch->end - branch->size}, branch,
                            &destination) ||
        destination.place.section != function->section || destination.place.offset < function->start)
        return false;
    if (destination.place.offset > survey->last_target && !is_stated_end(function, destination.place))
        survey->last_target = destination.place.offset;
    return true;
}

// False if it takes the graph to say what the stretch's last instruction does.
static bool note_last(struct survey *survey, const struct stretch *stretch)
{
    const char *bytes = survey->function->section->data + stretch->end - stretch->last_size;
    // A branch's distance is in its first word, and no other operand matters here.
    const struct instruction last = {.form = stretch->last, .words = {load32(bytes)}, .size = stretch->last_size};
    if (sets_vgpr_banks(&survey->code->target, &last))
        return false;
    const enum flow_exit exit = flow_exit_of(&last);
    const bool is_indirect =
        instruction_has_trait(&last, TRAIT_INDIRECT) || instruction_has_trait(&last, TRAIT_ADDS_TO_PC);
    survey->is_indirect |= is_indirect;
    survey->reads_pc |= starts_pc_sequence(&last);
    if (exit == FLOW_ENDS || exit == FLOW_RETURNS || exit == FLOW_JUMPS)
        survey->closed_end = stretch->end;
    return is_indirect || !instruction_has_trait(&last, TRAIT_JUMPS) || note_branch(survey, stretch, &last);
}

static uint16_t larger(uint16_t a, uint16_t b)
{
    return a > b ? a : b;
}

static bool is_sound(const struct code_object *code, const struct function *function, const struct stretch *stretch,
                     const struct stretch *end)
{
    struct survey survey = {code, function, .closed_end = function->start, .last_target = function->start};
    for (uint64_t at = function->start; stretch < end && stretch->end <= function->end; at = stretch++->end) {
        if (!is_padding(&survey, at, stretch->start))
            break;
        if (stretch->last && !note_last(&survey, stretch))
            return false;
        survey.peak.vgpr_end = larger(survey.peak.vgpr_end, stretch->vgpr_end);
        survey.peak.agpr_end = larger(survey.peak.agpr_end, stretch->agpr_end);
        survey.peak.sgpr_end = larger(survey.peak.sgpr_end, stretch->sgpr_end);
    }
    if (survey.last_target >= survey.closed_end || (survey.reads_pc && survey.is_indirect))
        return false;
    // Several descriptors may point to one entry.
    for (const struct kernel *kernel = function->kernel;
         kernel && kernel < code->kernels.items + code->kernels.count && kernel->function == function; kernel++) {
        const struct register_counts allowed = allowed_registers(&code->target, kernel);
        if (survey.peak.vgpr_end > allowed.vgprs || survey.peak.agpr_end > allowed.agprs ||
            survey.peak.sgpr_end > allowed.sgprs)
            return false;
    }
    return true;
}

const bool *screen_functions(const struct code_object *code, struct outline *outline)
{
    bool *is_wanted = MEMORY_ARRAY(code->object.memory, bool, code->functions.count + 1);
    bool has_doubts = false;
    sort_unless_sorted(outline->stretches, outline->count, sizeof *outline->stretches, compare_stretches);
    const struct stretch *first = outline->stretches;
    const struct stretch *const all_end = first + outline->count;
    for (size_t i = 0; i < code->functions.count; i++) {
        const struct function *function = &code->functions.items[i];
        const uint32_t section = function->section->ordinal;
        while (first < all_end &&
               (first->section < section || (first->section == section && first->end <= function->start)))
            first++;
        const struct stretch *end = first;
        while (end < all_end && end->section == section && end->start < function->end)
            end++;
        const bool is_doubtful = is_typed_function(function) && !is_sound(code, function, first, end);
        has_doubts |= is_doubtful;
        is_wanted[i] = is_doubtful || !function->kernel;
    }
    return has_doubts ? is_wanted : NULL;
}
