#include "check/launch/launch.h"

static void add_registers(struct entry_state *state, unsigned first, unsigned count)
{
    if (count)
        state->set[state->set_count++] = (struct span){(uint16_t)first, (uint16_t)count};
}

struct entry_state entry_state_of(const struct target *target, const struct kernel *kernel)
{
    struct entry_state state = {0};
    _Static_assert(COUNT_OF(state.set) >= 3 + ENTRY_TTMP_ROWS + ENTRY_SPECIAL_ROWS, "each row may add a span");
    for (size_t i = 0; i < ENTRY_VALUE_COUNT; i++)
        state.homes[i] = NO_HOME;
    unsigned user = 0;
    FOR_ROWS (user_sgpr, row) {
        const unsigned value = (unsigned)kernel_field(target, kernel, row->directive, 0);
        if (value)
            state.homes[row->holds] = (uint16_t)(FIRST_SGPR + user + row->at);
        user += value * row->count;
    }
    // Outside HSA, a driver fills the user SGPRs in its own way.
    const unsigned first_system = (unsigned)kernel_field(target, kernel, "user_sgpr_count", 0);
    add_registers(&state, FIRST_SGPR, kernel->is_version2 || first_system < user ? first_system : user);
    unsigned system = 0;
    FOR_ROWS (system_sgpr, row)
        system += target_meets(target, row->when) && kernel_field(target, kernel, row->directive, 0);
    add_registers(&state, FIRST_SGPR + first_system, system);
    state.next_sgpr = FIRST_SGPR + first_system + system;

    const struct workitem_id_packing_row *packing = workitem_id_packing_table;
    while (!target_meets(target, packing->when))
        packing++;
    state.id_width = packing->width;
    state.last_id = (unsigned)kernel_field(target, kernel, "system_vgpr_workitem_id", 0);
    state.homes[ENTRY_VALUE_WORKITEM_IDS] = state.id_width ? FIRST_VGPR : NO_HOME;
    add_registers(&state, FIRST_VGPR, state.id_width ? 1 : state.last_id + 1);

    FOR_ROWS (entry_ttmp, row)
        if (target_meets(target, row->when) && (!row->directive[0] || kernel_field(target, kernel, row->directive, 0)))
            add_registers(&state, FIRST_TTMP + row->first, row->last + 1U - row->first);
    FOR_ROWS (entry_special, row)
        add_registers(&state, FIRST_SPECIAL + row->special, target_meets(target, row->when));
    return state;
}

// Generators such as Tensile count their spills too, but name no target.
bool is_compiled(const struct code_object *code, const struct kernel *kernel)
{
    enum { VERSION_WITH_TARGET = 4 };
    return kernel->is_version2 || (metadata_get(kernel->metadata, ".vgpr_spill_count") &&
                                   (identity_version(code->object.identity) < VERSION_WITH_TARGET ||
                                    metadata_get(code->object.documents.items[0].root, "amdhsa.target")));
}

void check_launch(const struct ir_program *program, struct findings *findings)
{
    check_loading(program->code, findings);
    check_barriers(program, findings);
    if (!program->code->kernels.count)
        return;
    const struct ir_instruction **scratch_accesses =
        MEMORY_ARRAY(findings->memory, const struct ir_instruction *, program->code->kernels.count);
    if (findings->wanted & FINDING(UNSET_REGISTER))
        check_unset_registers(program, findings);
    check_entry_values(program, scratch_accesses, findings);
    check_segments(program, scratch_accesses, findings);
    check_exec_width(program, findings);
}
