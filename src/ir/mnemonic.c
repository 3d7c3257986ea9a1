#include "ir/mnemonic.h"

#include "ir/step.h"

bool sets_vgpr_banks(const struct target *target, const struct instruction *instruction)
{
    FOR_ROWS (vgpr_bank_change, row)
        if (target_has(target, FEATURE_VGPR_BANKS) && row->effect == BANK_EFFECT_SETS &&
            strcmp(row->mnemonic, instruction_mnemonic(instruction)) == 0)
            return true;
    return false;
}

static uint64_t groups_of(const struct target *target, const struct instruction *instruction)
{
    uint64_t groups = 0;
    uint64_t excluded = 0;
    FOR_ROWS (group_of, row) {
        if (target_meets(target, row->when) && (!row->classes || row->classes >> instruction_class(instruction) & 1) &&
            mnemonic_fits(instruction, row->pattern)) {
            groups |= (uint64_t)row->groups;
            excluded |= (uint64_t)row->not;
        }
    }
    return groups & ~excluded;
}

void learn_mnemonic(const struct target *target, const struct instruction *instruction, struct mnemonic_facts *facts)
{
    facts->groups = groups_of(target, instruction);
    facts->wait = wait_reader_of(target, instruction);
    facts->traffic[false] = (uint8_t)traffic_of(instruction, false);
    facts->traffic[true] = (uint8_t)traffic_of(instruction, true);
    FOR_ROWS (half_access, row)
        if (facts->groups & GROUP(MEMORY) && !facts->half && mnemonic_fits(instruction, row->pattern))
            facts->half = UINT32_C(1) << row->half;
    FOR_ROWS (matrix_passes, row)
        if (facts->groups & GROUP(MATRIX) && !facts->passes && target_meets(target, row->when) &&
            mnemonic_fits(instruction, row->pattern))
            facts->passes = row;
    FOR_ROWS (byte_result, row)
        facts->selects_byte |= mnemonic_fits(instruction, row->pattern);
    facts->special = mnemonic_fits(instruction, "s_nop")                      ? SPECIAL_NOP
                     : mnemonic_fits(instruction, "s_wait@(cnt_depctr|_alu)") ? SPECIAL_DEPENDENCY_WAIT
                     : mnemonic_fits(instruction, "s_clause")                 ? SPECIAL_CLAUSE
                     : mnemonic_fits(instruction, "s_sendmsg")                ? SPECIAL_MESSAGE
                     : sets_vgpr_banks(target, instruction)                   ? SPECIAL_VGPR_BANKS
                                                                              : SPECIAL_NONE;
    facts->traps = mnemonic_fits(instruction, "s_@(trap|sethalt|setkill)");
    facts->allocates_vgprs = mnemonic_fits(instruction, "s_alloc_vgpr");
}
