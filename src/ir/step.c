#include "ir/step.h"

#include "codec/fields.h"
#include "codec/operands.h"
#include "ir/mnemonic.h"

enum {
    HWREG_ID_MASK = 63,
    NOP_COUNT_MASK = 15,
    CLAUSE_LENGTH_MASK = 63,
    VGPR_BANK_BITS = 2,
    DESTINATION_BANK = 3,
    SDWA_WHOLE_REGISTER = 6,
    FIRST_NARROW_FORMAT = 2, // Of a matrix of an f8f6f4 instruction.
    HWREG_OFFSET_LOW = 6,
    HWREG_SIZE_LOW = 11,
    HWREG_BIT_MASK = 31,
    BYTE_SELECT_LOW = 2,    // In op_sel.
    LONG_ADDRESS_SIZE = 16, // Of the instruction, in bytes.
    ODD_OFFSET_BITS = 6,
};

void describer_init(struct describer *describer, struct memory *memory, use_list *uses)
{
    *describer = (struct describer){memory, uses, MEMORY_ARRAY(memory, struct mnemonic_facts, MNEMONIC_COUNT),
                                    MEMORY_ARRAY(memory, const struct field_role_row *, COUNT_OF(field_names)), 0};
    for (size_t field = 0; field < COUNT_OF(field_names); field++)
        FOR_ROWS (field_role, row)
            if (strcmp(row->name, field_names[field]) == 0)
                describer->fields[field] = row;
}

// Implicit operands and literals have names of their own, which lie outside field_names.
static const struct field_role_row *field_of(const struct describer *describer, const struct operand *operand)
{
    const uintptr_t distance = (uintptr_t)operand->name - (uintptr_t)field_names;
    return distance < sizeof field_names ? describer->fields[distance / sizeof *field_names] : NULL;
}

static bool locate_special(const struct operand *operand, struct use *use)
{
    unsigned special = operand->index;
    if (special == SPECIAL_REGISTER_VCCZ || special == SPECIAL_REGISTER_EXECZ) {
        special = special == SPECIAL_REGISTER_VCCZ ? SPECIAL_REGISTER_VCC_LO : SPECIAL_REGISTER_EXEC_LO;
        use->roles |= ROLE(ZERO_FLAG);
    }
    if (special == SPECIAL_REGISTER_VCC_LO || special == SPECIAL_REGISTER_VCC_HI)
        use->roles |= ROLE(VCC) | ROLE(GENERAL);
    else if (special == SPECIAL_REGISTER_EXEC_LO || special == SPECIAL_REGISTER_EXEC_HI)
        use->roles |= ROLE(EXEC);
    else if (special == SPECIAL_REGISTER_M0)
        use->roles |= ROLE(M0);
    use->roles |= special == SPECIAL_REGISTER_SCC ? 0 : ROLE(SCALAR);
    use->registers.first = (uint16_t)(FIRST_SPECIAL + special);
    use->registers.count = use->registers.count > 1 && special != SPECIAL_REGISTER_SCC ? 2 : 1;
    return special != SPECIAL_REGISTER_NULL && special <= SPECIAL_REGISTER_TMA_HI;
}

// False if the operand is no register that can change.
static bool locate(const struct operand *operand, unsigned bank, struct use *use)
{
    use->registers = (struct span){operand->index, operand->count};
    switch (operand->kind) {
    case OPERAND_VGPR:
        use->registers.first += (uint16_t)(FIRST_VGPR + bank * VGPR_COUNT);
        use->roles |= ROLE(VECTOR) | ROLE(VGPR);
        return true;
    case OPERAND_AGPR:
        use->registers.first += FIRST_AGPR;
        use->roles |= ROLE(VECTOR) | ROLE(AGPR);
        return true;
    case OPERAND_SGPR:
    case OPERAND_TTMP:
        use->registers.first = (uint16_t)(operand->index + (operand->kind == OPERAND_SGPR ? FIRST_SGPR : FIRST_TTMP));
        use->roles |= ROLE(SCALAR) | ROLE(GENERAL) | ROLE(NUMBERED);
        return true;
    case OPERAND_SPECIAL:
        return locate_special(operand, use);
    default:
        return false;
    }
}

static uint32_t roles_of(const struct operand *operand, const struct field_role_row *field)
{
    uint32_t roles = operand->flags & OPERAND_WRITTEN ? ROLE(WRITE) : 0;
    roles |= roles && !(operand->flags & OPERAND_IMPLICIT) ? ROLE(RESULT) : 0;
    if (operand->flags & OPERAND_READ) {
        roles |= ROLE(READ) | (field ? (uint32_t)field->roles : 0);
        roles |= operand->flags & OPERAND_IMPLICIT ? 0 : ROLE(SOURCE);
        roles |= roles & ROLE(SOURCE) && !(roles & (ROLE(MASK) | ROLE(LANE))) ? ROLE(PLAIN) : 0;
    }
    return roles;
}

static void add_use(struct describer *describer, struct step *step, struct use use)
{
    *VECTOR_PUSH(describer->memory, *describer->uses) = use;
    step->use_count++;
}

static void add_operand(struct describer *describer, const struct mnemonic_facts *facts,
                        const struct instruction *instruction, const struct operand *operand, struct step *step)
{
    const struct field_role_row *field = field_of(describer, operand);
    struct use use = {.roles = roles_of(operand, field)};
    const bool is_buffer_data = use.roles & ROLE(DATA) && instruction_class(instruction) == INSTRUCTION_CLASS_BUFFER;
    const unsigned pair = use.roles & ROLE(WRITE) || is_buffer_data ? DESTINATION_BANK : field ? field->bank : 0;
    if (operand->kind == OPERAND_LITERAL && step->groups & GROUP(VALU))
        step->groups |= GROUP(READS_SCALAR);
    if (operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_REGISTER_LDS_DIRECT)
        step->groups |= GROUP(M0_USER);
    if (!locate(operand, describer->vgpr_banks >> (VGPR_BANK_BITS * pair) & ((1U << VGPR_BANK_BITS) - 1), &use))
        return;
    if (facts->half && use.roles & ROLE(VECTOR) && use.roles & (ROLE(WRITE) | ROLE(DATA)))
        use.roles = facts->half | (use.roles & ROLE(WRITE) ? ROLE(WRITE) | ROLE(VECTOR) | ROLE(VGPR) : use.roles);
    else if (operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF))
        use.roles |= operand->flags & OPERAND_LOW_HALF ? ROLE(LOW_HALF) : ROLE(HIGH_HALF);
    // The index of a sparse WMMA is where the others have matrix C.
    if (step->groups & GROUP(MATRIX) && use.roles & ROLE(ADDEND) && !(use.roles & ROLE(WRITE)) &&
        describer->uses->items[step->first_use].roles & ROLE(READ))
        use.roles ^= ROLE(ADDEND) | ROLE(FACTOR);
    add_use(describer, step, use);
}

static bool shifts_result(const struct instruction *instruction, const struct operand *destination, bool selects_byte)
{
    if (instruction->form->suffix == SUFFIX_SDWA)
        return find_slot(form_layout(instruction->form), FIELD_DST_SEL) &&
               get_field(instruction, FIELD_DST_SEL) != SDWA_WHOLE_REGISTER;
    if (instruction->form->suffix != SUFFIX_E64 || destination->kind != OPERAND_VGPR)
        return false;
    if (instruction_has_trait(instruction, TRAIT_MIXES))
        return strstr(instruction_mnemonic(instruction), "mixhi");
    // A packed instruction has op_sel_hi too. In the others, the last element of op_sel is the destination's.
    const struct layout *layout = form_layout(instruction->form);
    const struct slot *selection = find_slot(layout, FIELD_OP_SEL);
    if (selection && selects_byte)
        return get_value(instruction, selection) >> BYTE_SELECT_LOW;
    return selection && !find_slot(layout, FIELD_OP_SEL_HI) &&
           get_value(instruction, selection) >> (selection->count - 1) & 1;
}

static void group_by_uses(const struct use *uses, const struct instruction *instruction, struct step *step)
{
    for (const struct use *use = uses; use < uses + step->use_count; use++) {
        if (step->groups & GROUP(VALU) && use->roles & ROLE(SCALAR)) {
            step->groups |= use->roles & ROLE(WRITE) && use->roles & ROLE(GENERAL) ? GROUP(SETS_SGPR) : 0;
            step->groups |= use->roles & ROLE(READ) && !(use->roles & ROLE(EXEC)) ? GROUP(READS_SCALAR) : 0;
        }
        if (step->groups & GROUP(VMEM) && use->roles & ROLE(DATA) && use->registers.count > 2 &&
            instruction_class(instruction) != INSTRUCTION_CLASS_IMAGE)
            step->groups |= GROUP(WIDE_STORE);
        if (step->groups & (GROUP(VMEM) | GROUP(SMEM)) && use > uses && uses->roles & ROLE(WRITE) &&
            spans_overlap(uses->registers, use->registers))
            step->groups |= GROUP(OWN_SOURCE);
    }
    const struct slot *offset =
        step->groups & GROUP(WIDE_STORE) ? find_slot(form_layout(instruction->form), FIELD_SOFFSET) : NULL;
    if (offset && get_code(instruction, offset) < ZERO_CODE)
        step->groups &= ~GROUP(WIDE_STORE);
}

static uint64_t dependency_waits(const struct target *target, uint32_t operand)
{
    uint64_t groups = 0;
    FOR_ROWS (hazard_cure, cure)
        FOR_ROWS (dependency_counter, field)
            if (target_meets(target, cure->when) && !(operand >> field->bits.low & low_mask(field->bits.width)) &&
                strcmp(cure->field, field->name) == 0)
                groups |= UINT64_C(1) << cure->group;
    return groups;
}

static bool frees_vgprs(const struct target *target, uint32_t operand)
{
    FOR_ROWS (message, row)
        if ((uint32_t)row->id == operand && target_meets(target, row->when))
            return strcmp(row->name, "MSG_DEALLOC_VGPRS") == 0;
    return false;
}

static void read_special_operand(struct describer *describer, const struct target *target, enum special_operand special,
                                 uint32_t operand, struct step *step)
{
    step->is_nop = special == SPECIAL_NOP;
    if (special == SPECIAL_NOP)
        step->wait_states += operand & NOP_COUNT_MASK;
    else if (special == SPECIAL_DEPENDENCY_WAIT)
        step->groups |= dependency_waits(target, operand);
    else if (special == SPECIAL_CLAUSE)
        step->clause_length = (uint8_t)((operand & CLAUSE_LENGTH_MASK) + 1);
    else if (special == SPECIAL_MESSAGE)
        step->groups |= frees_vgprs(target, operand) ? GROUP(FREES_VGPRS) : 0;
    else
        describer->vgpr_banks = operand;
}

static void add_memory_use(struct describer *describer, const struct instruction *instruction, struct step *step)
{
    const bool changes_memory =
        instruction_has_trait(instruction, TRAIT_STORES) || instruction_has_trait(instruction, TRAIT_ATOMIC);
    if (step->traffic == TRAFFIC_BARRIER)
        add_use(describer, step, (struct use){{LDS_CONTENTS, 1}, ROLE(READ)});
    else if (step->groups & GROUP(TO_LDS))
        add_use(describer, step, (struct use){{LDS_ARRIVALS, 1}, ROLE(FILLED)});
    else if (step->traffic == TRAFFIC_LDS && changes_memory)
        add_use(describer, step, (struct use){{LDS_CONTENTS, 1}, ROLE(WRITE)});
    else if (step->traffic == TRAFFIC_LDS && instruction_has_trait(instruction, TRAIT_LOADS))
        add_use(describer, step, (struct use){{LDS_ARRIVALS, 1}, ROLE(READ)});
    else if (changes_memory && step->groups & GROUP(VMEM))
        add_use(describer, step, (struct use){{MEMORY_CONTENTS, 1}, ROLE(STORED)});
}

static void describe_memory(struct describer *describer, const struct instruction *instruction, struct step *step)
{
    if (step->traffic == TRAFFIC_LDS && get_field(instruction, FIELD_GDS))
        step->traffic = TRAFFIC_GDS;
    const enum instruction_class class = instruction_class(instruction);
    FOR_ROWS (export_traffic, row)
        if (step->traffic == TRAFFIC_EXPORT && (int)get_field(instruction, FIELD_TARGET) >= row->first &&
            (int)get_field(instruction, FIELD_TARGET) <= row->last)
            step->traffic = row->traffic;
    if (step->traffic == TRAFFIC_LOAD && get_field(instruction, FIELD_LDS))
        step->groups |= GROUP(TO_LDS);
    if (step->traffic == TRAFFIC_LOAD && step->groups & GROUP(TO_LDS) && class != INSTRUCTION_CLASS_BUFFER)
        step->traffic = TRAFFIC_GLOBAL_TO_LDS;
    if (step->traffic == TRAFFIC_GDS || step->traffic == TRAFFIC_GLOBAL_TO_LDS)
        step->groups |= GROUP(M0_USER);
    if (class == INSTRUCTION_CLASS_IMAGE && instruction->size >= LONG_ADDRESS_SIZE)
        step->groups |= GROUP(LONG_ADDRESS);
    if (class == INSTRUCTION_CLASS_BUFFER && get_field(instruction, FIELD_OFFSET) & ODD_OFFSET_BITS)
        step->groups |= GROUP(ODD_OFFSET);
    add_memory_use(describer, instruction, step);
    // The count in such a field is of VALU instructions, which is more than the rules follow: any wait will do.
    if (step->traffic == TRAFFIC_PARAMETER) {
        const struct slot *sources = find_slot(form_layout(instruction->form), FIELD_WAIT_VM_VSRC);
        if ((get_field(instruction, FIELD_WAIT_VDST) | get_field(instruction, FIELD_WAIT_VA_VDST)) != NOP_COUNT_MASK)
            step->groups |= GROUP(VA_VDST);
        step->groups |= sources && !get_value(instruction, sources) ? GROUP(VM_VSRC) : 0;
    }
}

// MFMA and WMMA keep the formats in fields of different names.
static bool has_narrow_matrices(const struct instruction *instruction)
{
    return (get_field(instruction, FIELD_CBSZ) | get_field(instruction, FIELD_MATRIX_A_FMT)) >= FIRST_NARROW_FORMAT &&
           (get_field(instruction, FIELD_BLGP) | get_field(instruction, FIELD_MATRIX_B_FMT)) >= FIRST_NARROW_FORMAT;
}

static void describe_valu(const struct mnemonic_facts *facts, const struct instruction *instruction,
                          const struct operand *destination, struct step *step)
{
    const unsigned suffix = instruction->form->suffix;
    step->groups |= instruction->second ? GROUP(DUAL) : 0;
    step->groups |= suffix == SUFFIX_DPP || suffix == SUFFIX_E64_DPP ? GROUP(DPP) : 0;
    step->groups |=
        destination && shifts_result(instruction, destination, facts->selects_byte) ? GROUP(SHIFTS_RESULT) : 0;
    if (!(step->groups & GROUP(MATRIX)) && get_field(instruction, FIELD_OP_SEL_HI) & 1)
        step->groups |= GROUP(PACKED_HIGH);
    if (facts->passes)
        step->passes = facts->passes->passes >> (facts->passes->by_format && has_narrow_matrices(instruction));
}

static void describe_setting(struct describer *describer, const struct target *target, unsigned operand,
                             struct step *step)
{
    const unsigned id = operand & HWREG_ID_MASK;
    const int low = (int)(operand >> HWREG_OFFSET_LOW & HWREG_BIT_MASK);
    const int high = low + (int)(operand >> HWREG_SIZE_LOW & HWREG_BIT_MASK);
    FOR_ROWS (setting_group, row)
        if ((unsigned)row->id == id && target_meets(target, row->when) &&
            (row->bit < 0 || (row->bit >= low && row->bit <= high)))
            step->groups |= UINT64_C(1) << row->group;
    add_use(describer, step,
            (struct use){{(uint16_t)(FIRST_HWREG + id), 1},
                         ROLE(HWREG) | (step->groups & GROUP(SETREG) ? ROLE(WRITE) : ROLE(READ))});
}

static void describe_wait(const struct target *target, const struct mnemonic_facts *facts,
                          const struct instruction *instruction, struct step *step)
{
    step->wait = read_wait(target, &facts->wait, instruction);
    step->is_wait = instruction_class(instruction) == INSTRUCTION_CLASS_WAIT;
    const uint8_t *limits = step->wait.limits;
    step->groups |= (limits[COUNTER_LGKMCNT] ? 0 : GROUP(LGKM_DONE)) | (limits[COUNTER_VSCNT] ? 0 : GROUP(VS_DONE));
    if (!limits[COUNTER_VMCNT] && !limits[COUNTER_LGKMCNT])
        step->groups |= GROUP(VM_VSRC);
}

void describe_step(struct describer *describer, const struct target *target, const struct instruction *instruction,
                   struct step *out)
{
    *out = (struct step){
        .first_use = (uint32_t)describer->uses->count, .size = instruction->size, .wait_states = 1, .wait = no_wait()};
    if (!instruction->form)
        return;
    struct mnemonic_facts *facts = &describer->mnemonics[instruction->form->mnemonic];
    if (!facts->groups)
        learn_mnemonic(target, instruction, facts);
    out->mnemonic = instruction->form->mnemonic;
    out->groups = facts->groups;
    out->is_padding = instruction_has_trait(instruction, TRAIT_PADDING);
    out->may_not_return = facts->traps || instruction_has_trait(instruction, TRAIT_CALL);
    out->allocates_vgprs = facts->allocates_vgprs;
    out->reads_pc = instruction_has_trait(instruction, TRAIT_READS_PC);

    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    const size_t count = instruction_operands(target, instruction, operands);
    bool has_result = false;
    for (size_t i = 0; i < count; i++) {
        add_operand(describer, facts, instruction, &operands[i], out);
        has_result |= (operands[i].flags & OPERAND_WRITTEN) != 0;
    }
    if (out->use_count)
        group_by_uses(&describer->uses->items[out->first_use], instruction, out);
    out->groups |= has_result ? GROUP(HAS_RESULT) : 0;
    out->traffic = facts->traffic[has_result];
    if (out->traffic)
        describe_memory(describer, instruction, out);
    if (out->groups & GROUP(VALU))
        describe_valu(facts, instruction, count ? operands : NULL, out);
    if (out->groups & (GROUP(SETREG) | GROUP(GETREG)))
        describe_setting(describer, target, get_field(instruction, FIELD_SIMM16), out);
    if (facts->wait.waits)
        describe_wait(target, facts, instruction, out);
    if (facts->special)
        read_special_operand(describer, target, facts->special, get_field(instruction, FIELD_SIMM16), out);
}

void append_shared_registers(struct buffer *out, struct span a, struct span b)
{
    static const struct {
        char prefix[5];
        uint16_t first;
    } files[] = {{"ttmp", FIRST_TTMP}, {"s", FIRST_SGPR}, {"a", FIRST_AGPR}, {"v", FIRST_VGPR}};
    const int first = a.first > b.first ? a.first : b.first;
    const int last = (a.first + a.count < b.first + b.count ? a.first + a.count : b.first + b.count) - 1;
    if (first >= FIRST_HWREG) {
        buffer_printf(out, "hwreg(%d)", first - FIRST_HWREG);
    } else if (first >= FIRST_SPECIAL) {
        const char *name = special_register_names[first - FIRST_SPECIAL];
        buffer_append(out, name, strlen(name) - (last > first ? strlen("_lo") : 0));
    } else {
        size_t file = 0;
        while (files[file].first > first)
            file++;
        if (last > first)
            buffer_printf(out, "%s[%d:%d]", files[file].prefix, first - files[file].first, last - files[file].first);
        else
            buffer_printf(out, "%s%d", files[file].prefix, first - files[file].first);
    }
}
