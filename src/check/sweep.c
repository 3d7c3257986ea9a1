// This is for what the assembler's summary cannot show: instructions that are written as data, and computed jumps. A
// kernel is cleared if it has nothing but instructions up to one after which control does not go on, all its jumps go
// to those, and it has the registers that they name.
#include "check/sweep.h"

#include "check/checks.h"
#include "codec/key.h"
#include "ir/address/addresses.h"

struct sweep {
    const struct code_object *code;
    const struct function *function;
    struct target target;
    struct instruction_key *seen; // Instructions that only name registers, and have been counted.
    unsigned key_bits;
    bool *is_start; // For each word.
    struct register_use use;
    uint64_t closed_end; // The end of the last instruction after which control does not go on.
};

static void count_registers(struct sweep *sweep, const struct instruction *instruction)
{
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = list_operands(&sweep->target, instruction, 0, operands);
    for (const struct operand *operand = operands; operand < operands + count; operand++) {
        const enum counted_file file = operand->kind == OPERAND_VGPR   ? COUNTED_VGPRS
                                       : operand->kind == OPERAND_AGPR ? COUNTED_AGPRS
                                       : operand->kind == OPERAND_SGPR ? COUNTED_SGPRS
                                                                       : COUNTED_FILES;
        const uint32_t end = (uint32_t)operand->index + operand->count;
        if (file != COUNTED_FILES && end > sweep->use.counts[file])
            sweep->use.counts[file] = end;
    }
}

// Returns the instruction's size, or 0 if the sweep ends before it.
static size_t pass_instruction(struct sweep *sweep, uint64_t at)
{
    const char *bytes = sweep->function->section->data + at;
    const uint64_t left = sweep->function->end - at;
    if (left >= LONGEST_KEY) {
        const struct instruction_key key = likely_key(&sweep->target, bytes);
        if (same_keys(sweep->seen[place_of_key(key, sweep->key_bits)], key))
            return key.size;
    }
    struct instruction instruction;
    if (!decode_instruction(&sweep->target, bytes, left, &instruction) ||
        (target_has(&sweep->target, FEATURE_VGPR_BANKS) &&
         uses_banks(modes_after(&sweep->target, &instruction, INITIAL_MODES))))
        return 0;
    count_registers(sweep, &instruction);
    const struct instruction_key key = key_of_size(instruction.words, instruction.size);
    if (!goes_on(ir_exit_of(&instruction)))
        sweep->closed_end = at + instruction.size;
    else if (has_key(&sweep->target, &instruction))
        sweep->seen[place_of_key(key, sweep->key_bits)] = key;
    return instruction.size;
}

static bool is_swept(const struct sweep *sweep, struct place place)
{
    const struct function *function = sweep->function;
    return place.section == function->section && place.offset >= function->start && place.offset < sweep->closed_end &&
           (place.offset - function->start) % 4 == 0 && sweep->is_start[(place.offset - function->start) / 4];
}

static bool jumps_stay(const struct sweep *sweep)
{
    struct addresses found = {0};
    find_addresses(sweep->code->object.memory, sweep->code, sweep->function, &found);
    bool stay = true;
    for (size_t i = 0; i < found.branches.count; i++)
        stay &= is_swept(sweep, found.branches.items[i].to);
    for (size_t i = 0; i < found.destinations.count; i++)
        stay &= is_swept(sweep, found.destinations.items[i].place);
    free_addresses(sweep->code->object.memory, &found);
    return stay;
}

bool sweep_clears(const struct code_object *code, const struct function *function)
{
    if (!function->kernel || function->is_data)
        return false;
    struct memory *memory = code->object.memory;
    const uint64_t size = function->end - function->start;
    struct sweep sweep = {code, function, .key_bits = key_bits_for(size), .use = {.vcc = true, .flat_scratch = true},
                          .closed_end = function->start};
    function_target(code, function, &sweep.target);
    sweep.seen = memory_zeroed(memory, (size_t)1 << sweep.key_bits, sizeof *sweep.seen);
    sweep.is_start = memory_zeroed(memory, size / 4 + 1, sizeof *sweep.is_start);
    for (uint64_t at = function->start, step; (step = pass_instruction(&sweep, at)); at += step)
        sweep.is_start[(at - function->start) / 4] = true;
    memory_free(memory, sweep.seen);
    const bool is_clear =
        sweep.closed_end > function->start && registers_fit(code, function, sweep.use) && jumps_stay(&sweep);
    memory_free(memory, sweep.is_start);
    return is_clear;
}
