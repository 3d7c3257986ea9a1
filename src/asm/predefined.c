#include "asm/predefined.h"

#include "asm/assembler.h"
#include "asm/expr/functions.h"
#include "isa/generated_tables.h"

// It enters the symbol table only if the source sets it again. A definition from the options is left alone.
static struct asm_symbol *predefine(struct assembler *as, const char *name, int64_t value)
{
    struct asm_symbol *symbol = asm_symbol(as, slice_of(name));
    if (symbol->kind == ASM_SYMBOL_UNDEFINED) {
        symbol->kind = ASM_SYMBOL_CONSTANT;
        symbol->constant = value;
    }
    return symbol;
}

static void predefine_counter(struct assembler *as, enum counter_naming naming, enum register_file file,
                              const char *name)
{
    struct asm_symbol *symbol = as->counters.symbols[naming][file] = predefine(as, name, 0);
    symbol->redefinable = symbol->counts_registers = true;
    as->counters.may_fail |= symbol->kind != ASM_SYMBOL_CONSTANT;
}

static void predefine_version(struct assembler *as, const char *major, const char *minor, const char *stepping)
{
    predefine(as, major, as->target.processor->major);
    predefine(as, minor, as->target.processor->minor);
    predefine(as, stepping, as->target.processor->stepping);
}

static void predefine_older_version(struct assembler *as)
{
    predefine_version(as, ".option.machine_version_major", ".option.machine_version_minor",
                      ".option.machine_version_stepping");
}

static void predefine_kernel_counts(struct assembler *as)
{
    predefine_counter(as, COUNTERS_OF_KERNEL, REGISTER_FILE_SGPR, ".kernel.sgpr_count");
    predefine_counter(as, COUNTERS_OF_KERNEL, REGISTER_FILE_VGPR, ".kernel.vgpr_count");
    if (target_has(&as->target, FEATURE_AGPR_COUNT_SYMBOL))
        predefine_counter(as, COUNTERS_OF_KERNEL, REGISTER_FILE_AGPR, ".kernel.agpr_count");
}

// Code objects from version 3 on have one set of names, and all else has an older one. Sources ask with .ifdef which.
static void predefine_symbols(struct assembler *as)
{
    if (as->options->os_abi == OS_ABI_HSA && as->options->code_object_version != CODE_OBJECT_OLDEST) {
        predefine_version(as, ".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor",
                          ".amdgcn.gfx_generation_stepping");
        predefine_counter(as, COUNTERS_NEXT_FREE, REGISTER_FILE_SGPR, ".amdgcn.next_free_sgpr");
        predefine_counter(as, COUNTERS_NEXT_FREE, REGISTER_FILE_VGPR, ".amdgcn.next_free_vgpr");
    } else {
        predefine_older_version(as);
        predefine_kernel_counts(as);
    }
    for (size_t i = 0; i < PREDEFINED_SYMBOL_ROWS; i++)
        predefine(as, predefined_symbol_table[i].name, predefined_symbol_table[i].value);
}

void predefine_on_demand(struct assembler *as, struct slice name)
{
    if (!as->target.processor || as->counters.symbols[COUNTERS_OF_KERNEL][REGISTER_FILE_SGPR])
        return;
    if (slice_starts_with(name, ".option.machine_version_")) {
        predefine_older_version(as);
    } else if (slice_starts_with(name, ".kernel.") && slice_ends_with(name, "gpr_count")) {
        predefine_kernel_counts(as);
        count_registers(as, &(struct parsed_instruction){0});
    }
}

void asm_set_target(struct assembler *as, const struct target *target)
{
    const bool is_named_by_source = !as->options->target;
    struct target_error error;
    as->target = *target;
    if (is_named_by_source && !target_apply_attributes(&as->target, as->options->attributes, &error))
        asm_error(as, as->statement, "%s", error.message);
    predefine_symbols(as);
}

bool asm_require_target(struct assembler *as)
{
    if (as->target.processor)
        return true;
    asm_error(as, as->statement,
              "no processor is chosen: give -mcpu, as in -mcpu=gfx1201, or start the source with .amdgcn_target");
    asm_halt(as);
    return false;
}

void asm_start_kernel_counts(struct assembler *as)
{
    for (size_t file = 0; file < REGISTER_FILE_COUNT; file++) {
        struct asm_symbol *symbol = as->counters.symbols[COUNTERS_OF_KERNEL][file];
        as->counters.reached[file] = 0;
        if (symbol && symbol->kind == ASM_SYMBOL_CONSTANT)
            symbol->constant = 0;
    }
}

void restart_counter(struct register_counters *counters, const struct asm_symbol *old, struct asm_symbol *symbol)
{
    for (size_t naming = 0; naming < COUNTER_NAMING_COUNT; naming++) {
        for (size_t file = 0; file < REGISTER_FILE_COUNT; file++) {
            if (counters->symbols[naming][file] == old) {
                counters->symbols[naming][file] = symbol;
                counters->reached[file] = 0;
            }
        }
    }
}

static bool raise_counter(struct assembler *as, struct asm_symbol *symbol, int64_t count)
{
    if (!symbol || !count)
        return true;
    if (symbol->kind != ASM_SYMBOL_CONSTANT)
        return asm_error(as, as->statement, "'%.*s' counts registers, so it must be set to a number",
                         SLICE_ARGS(symbol->name));
    symbol->constant = count > symbol->constant ? count : symbol->constant;
    return true;
}

bool count_registers(struct assembler *as, const struct parsed_instruction *parsed)
{
    const uint16_t ends[REGISTER_FILE_COUNT] = {parsed->sgpr_end, parsed->vgpr_end, parsed->agpr_end};
    uint16_t *reached = as->counters.reached;
    for (size_t file = 0; file < REGISTER_FILE_COUNT; file++)
        reached[file] = ends[file] > reached[file] ? ends[file] : reached[file];
    for (size_t naming = 0; naming < COUNTER_NAMING_COUNT; naming++) {
        struct asm_symbol *const *symbols = as->counters.symbols[naming];
        // Where AGPRs have a counter, that of the VGPRs includes them.
        const uint64_t vgprs = total_vgprs(&as->target, symbols[REGISTER_FILE_AGPR] ? reached[REGISTER_FILE_AGPR] : 0,
                                           reached[REGISTER_FILE_VGPR]);
        for (size_t file = 0; file < REGISTER_FILE_COUNT; file++)
            if (!raise_counter(as, symbols[file], file == REGISTER_FILE_VGPR ? (int64_t)vgprs : reached[file]))
                return false;
    }
    return true;
}
