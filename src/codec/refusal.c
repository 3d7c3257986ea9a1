#include "codec/refusal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void message_add(struct message *message, const char *format, ...)
{
    const size_t room = sizeof message->text - message->size;
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(message->text + message->size, room, format, arguments);
    va_end(arguments);
    message->size += size < 0 ? 0 : (size_t)size < room ? (size_t)size : room - 1;
}

static const char *slot_name(const struct slot *slot)
{
    return slot->notation == NOTATION_LITERAL ? "k" : field_names[slot->field];
}

static void describe_classes(const struct target *target, const struct slot *slot, struct message *out)
{
    static const struct {
        uint32_t classes;
        char one[32], many[16];
    } kinds[] = {
        {CLASS(VGPR), "a VGPR", "VGPRs"},
        {CLASS(LOW_VGPR), "one of v0 to v127", ""},
        {CLASS(HALF), "half a VGPR such as v1.l", ""},
        {CLASS(LOW_HALF), "one of v0.l to v127.h", ""},
        {CLASS(AGPR), "an AGPR", "AGPRs"},
        {CLASS(SGPR), "an SGPR", "SGPRs"},
        {CLASS(INLINE), "an inline constant", ""},
        {CLASS(LITERAL), "a literal", ""},
        {CLASS(OFF), "off", ""},
    };
    const unsigned count = fixed_count(target, slot);
    uint32_t left = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        left |= slot->accepts & kinds[i].classes;
    if (!(slot->accepts & CLASS(SGPR)) && slot->accepts & (CLASS(M0) | CLASS(NULL)) &&
        !(slot->accepts & VECTOR_CLASSES))
        message_add(out, "%s%s", slot->accepts & CLASS(M0) ? "m0" : "null", left ? " or " : "");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!(left & kinds[i].classes))
            continue;
        left &= ~kinds[i].classes;
        if (count > 1 && *kinds[i].many)
            message_add(out, "%u %s", count, kinds[i].many);
        else
            message_add(out, "%s", kinds[i].one);
        message_add(out, "%s", !left ? "" : left & (left - 1) ? ", " : " or ");
    }
}

void describe_slot(const struct target *target, const struct slot *slot, struct message *out)
{
    int64_t least;
    int64_t most;
    switch (slot->notation) {
    case NOTATION_REGISTER:
        describe_classes(target, slot, out);
        break;
    case NOTATION_VCC:
        message_add(out, target_has(target, FEATURE_WAVE64) ? "vcc" : "vcc_lo");
        break;
    case NOTATION_OFF:
        message_add(out, "off");
        break;
    case NOTATION_LITERAL:
        message_add(out, "a number");
        break;
    case NOTATION_ADDRESS_LIST:
        message_add(out, takes_address_list(slot) ? "VGPRs, or a list of them" : "VGPRs");
        break;
    case NOTATION_EXPORT_SOURCE:
        message_add(out, "a VGPR or off");
        break;
    default:
        slot_range(slot, &least, &most);
        message_add(out, "an integer from %" PRId64 " to %" PRId64, least, most);
    }
}

void describe_form(const struct form *form, struct message *out)
{
    const struct layout *layout = form_layout(form);
    message_add(out, "%s%s", mnemonic_name(form->mnemonic).data,
                form->flags & FORM_BARE ? "" : suffix_text(form->suffix));
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (!(slot->flags & SLOT_UNWRITTEN))
            message_add(out, "%s%s", i ? ", " : " ",
                        slot->notation == NOTATION_VCC   ? "vcc"
                        : slot->notation == NOTATION_OFF ? "off"
                                                         : slot_name(slot));
    }
    for (size_t i = 0; i < layout->modifier_count; i++) {
        const struct slot *slot = layout_modifier(layout, i);
        if (slot->notation != NOTATION_HIDDEN)
            message_add(out, slot->flags & SLOT_REQUIRED ? " %s" : " [%s]",
                        slot->field == FIELD_OMOD ? "mul|div" : slot_name(slot));
    }
}

static bool has_mnemonic(size_t processor, size_t mnemonic)
{
    FOR_FORMS (first_form(processors[processor].generation, mnemonic), form)
        if (processor_meets(&processors[processor], form->condition))
            return true;
    return false;
}

void describe_processors(const bool has[PROCESSOR_COUNT], struct message *out)
{
    const char *separator = "";
    const char *first = NULL;
    const char *last = NULL;
    for (size_t i = 0; i <= PROCESSOR_COUNT; i++) {
        if (i < PROCESSOR_COUNT && processors[i].features.words[FEATURE_GENERIC / 64] >> (FEATURE_GENERIC % 64) & 1)
            continue;
        if (i < PROCESSOR_COUNT && has[i]) {
            last = processors[i].name;
            first = first ? first : last;
        } else if (first) {
            message_add(out, "%s%s%s%s", separator, first, first == last ? "" : " to ", first == last ? "" : last);
            separator = ", ";
            first = NULL;
        }
    }
}

void describe_owners(size_t mnemonic, struct message *out)
{
    bool has[PROCESSOR_COUNT];
    for (size_t i = 0; i < PROCESSOR_COUNT; i++)
        has[i] = has_mnemonic(i, mnemonic);
    describe_processors(has, out);
}

static void describe_address(const struct target *target, const struct refusal *refusal,
                             const struct instruction *instruction, struct message *out)
{
    struct address shape;
    image_address_shape(target, instruction, refusal->slot, refusal->value, &shape);
    if (!takes_address_list(refusal->slot)) {
        unsigned most = shape.count[0];
        while (image_address_tolerates(instruction, shape.count[0], most + 1))
            most++;
        message_add(out, "the address of this instruction is %u to %u VGPRs", shape.count[0], most);
        return;
    }
    bool has_runs = false;
    for (size_t i = 0; i < shape.entry_count; i++)
        has_runs |= shape.count[i] > 1;
    message_add(out, "with this dim and a16 the address is ");
    if (shape.entry_count == 1 || !has_runs) {
        const unsigned count = shape.entry_count * (unsigned)shape.count[0];
        message_add(out, "%s%u VGPR%s", shape.entry_count > 1 ? "a list of " : "", count, count == 1 ? "" : "s");
        return;
    }
    for (size_t i = 0; i < shape.entry_count; i++)
        message_add(out, "%s%u", i ? ", " : "a list of runs of ", shape.count[i]);
    message_add(out, " VGPRs");
}

static void describe_varying_size(const struct refusal *refusal, struct message *out)
{
    const struct slot *slot = refusal->slot;
    const char *cause = slot->sized_by == FIELD_DMASK ? "dmask, d16 and tfe"
                        : slot->sized_by              ? field_names[slot->sized_by]
                        : slot->field == FIELD_VADDR  ? "offen, idxen and addr64"
                                                      : "tfe";
    message_add(out, "the size of %s follows from %s: here it must be ", slot_name(slot), cause);
    if (refusal->value)
        message_add(out, "%" PRId64 " register%s", refusal->value, refusal->value == 1 ? "" : "s");
    else
        message_add(out, "off");
}

static void describe_rule(const struct target *target, const struct refusal *refusal,
                          const struct instruction *instruction, struct message *out)
{
    static const char fixed[][120] = {
        [REASON_ALIGNMENT - FIRST_RULE_REASON] =
            "on this processor these vector registers must start at an even number",
        [REASON_TWO_LITERALS - FIRST_RULE_REASON] =
            "an instruction has room for one literal; move one of the two values into a register",
        [REASON_BF16_HALF - FIRST_RULE_REASON] =
            "this inline constant is in the high half: set the source's op_sel, or move the value into a register",
        [REASON_HALF_CONFLICT - FIRST_RULE_REASON] =
            "op_sel disagrees with the .l and .h of the operands; leave it out",
        [REASON_EXPORT_PAIR - FIRST_RULE_REASON] =
            "with compr, sources come in equal pairs, and this one would be dropped",
        [REASON_WIDE_DPP - FIRST_RULE_REASON] =
            "with 64-bit operands the only DPP control is row_newbcast on CDNA, and row_share on gfx1251",
        [REASON_SCALAR_HALF - FIRST_RULE_REASON] =
            "a scalar source has no high half here: its op_sel and op_sel_hi must be 0",
        [REASON_ADDR64 - FIRST_RULE_REASON] = "addr64 does not go with offen or idxen",
        [REASON_GATHER_MASK - FIRST_RULE_REASON] = "this instruction reads one channel, so dmask must be 1, 2, 4 or 8",
        [REASON_MULTISAMPLED - FIRST_RULE_REASON] = "dim must be 2D_MSAA or 2D_MSAA_ARRAY",
        [REASON_MATRIX_OVERLAP - FIRST_RULE_REASON] = "the accumulator must be the destination, or not overlap it",
        [REASON_SCALE_FORMATS - FIRST_RULE_REASON] =
            "only an FP4 matrix takes a scale format other than E8, and two FP4 matrices take the same one",
        [REASON_DUAL_BANK - FIRST_RULE_REASON] = "",
    };
    const int value = (int)refusal->value;
    switch (refusal->reason) {
    case REASON_CUT:
        message_add(out,
                    "%s has no code for this operand, and LLVM would encode another; --allow-truncation does that too",
                    slot_name(refusal->slot));
        break;
    case REASON_VARYING_SIZE:
        describe_varying_size(refusal, out);
        break;
    case REASON_ADDRESS_SHAPE:
        describe_address(target, refusal, instruction, out);
        break;
    case REASON_CONSTANT_BUS:
        message_add(out,
                    "the constant bus carries %s here (SGPRs, the literal, and a VCC or M0 that the instruction "
                    "reads); move one into a VGPR",
                    value == 1 ? "one scalar value" : "two scalar values");
        break;
    case REASON_ELEMENT_REFUSED:
        message_add(out, "element %d of %s must be 0 in this instruction", value, slot_name(refusal->slot));
        break;
    case REASON_ATOMIC_MASK:
        message_add(out, "dmask must be %s, for 32-bit or 64-bit data", value ? "3 or 15" : "1 or 3");
        break;
    case REASON_DUAL_DESTINATION:
        message_add(out, refusal->slot ? "one destination must be an even VGPR and the other an odd one"
                                       : "the two destinations must not overlap");
        break;
    case REASON_DUAL_BANK:
        message_add(out, "the two halves read this source from one VGPR bank; their numbers must differ modulo %d",
                    value);
        break;
    default:
        message_add(out, "%s", fixed[refusal->reason - FIRST_RULE_REASON]);
    }
}

static void describe_range(const struct target *target, const struct refusal *refusal, struct message *out)
{
    const struct slot *slot = refusal->slot;
    if (slot_width(slot)) {
        message_add(out, "%s is %" PRId64 ", and must be ", slot_name(slot), refusal->value);
        describe_slot(target, slot, out);
    } else {
        message_add(out, "on %s this instruction has no bits for %s", target->processor->name, slot_name(slot));
    }
    if (slot->flags & SLOT_CUTS)
        message_add(out, "; --allow-truncation cuts it as LLVM does");
}

static void describe_pinned(const struct refusal *refusal, struct message *out)
{
    const enum field field = refusal->slot->field;
    const bool is_missing = refusal->reason == REASON_MODIFIER_MISSING;
    if (form_has_trait(refusal->form, TRAIT_ATOMIC) && (field == FIELD_TH || field == FIELD_GLC || field == FIELD_SC0))
        message_add(out,
                    is_missing ? "an atomic instruction with a destination needs %s"
                               : "with %s an atomic instruction returns a value, and needs a destination",
                    field == FIELD_TH ? "th:TH_ATOMIC_RETURN" : field_names[field]);
    else if (field == FIELD_NEG_LO)
        message_add(out, "this name says that both sources are signed, and neg_lo does not; write %s",
                    mnemonic_name(refusal->form->mnemonic).data);
    else if (field == FIELD_DIM)
        message_add(out, "this instruction needs a dimension such as dim:2D");
    else if (field == FIELD_DPP_CTRL)
        message_add(out, "a DPP instruction needs a control such as quad_perm:[0,1,2,3] or row_shl:1");
    else
        message_add(out, is_missing ? "this instruction needs %s" : "this instruction cannot have this %s",
                    field_names[field]);
}

static const struct slot *first_with_acc(const struct layout *layout, unsigned bit)
{
    size_t i = 0;
    while (layout_slot(layout, i)->acc != bit)
        i++;
    return layout_slot(layout, i);
}

static void describe_number(const struct refusal *refusal, struct message *out)
{
    const struct slot *slot = refusal->slot;
    const struct number number = refusal->argument->number;
    const enum constant_kind kind = slot_constants(slot);
    if (number.forced == FORCED_INLINE) {
        message_add(out, "%s has no inline constant for this number", slot_name(slot));
    } else if (number.forced == FORCED_LITERAL64 && is_64bit_kind(kind)) {
        message_add(out, "this form has no room for a 64-bit literal; use lit(), or move the value into registers");
    } else if (number.is_float) {
        double value;
        memcpy(&value, &number.bits, sizeof value);
        message_add(out,
                    kind == CONSTANT_KIND_INT64 ? "%s is a 64-bit integer (%s), and %g is no inline constant"
                                                : "%s has type %s, and %g is outside its range",
                    slot_name(slot), value_type_table[slot->type].name, value);
    } else {
        const unsigned width = is_16bit_kind(kind) ? 16 : 32;
        message_add(out, "%s is %" PRId64 ", and its literal must be from %" PRId64 " to %" PRIu64, slot_name(slot),
                    number.bits, -(INT64_C(1) << (width - 1)), low_mask(width));
    }
}

static void describe_operand(const struct target *target, const struct refusal *refusal, struct message *out)
{
    const struct slot *slot = refusal->slot;
    const struct slot *address = find_slot(form_layout(refusal->form), FIELD_VADDR);
    if (slot->field == FIELD_SADDR && slot->notation == NOTATION_OFF && refusal->argument->classes & CLASS(SGPR) &&
        address && address->count == 2) {
        message_add(out, "with an SGPR base, the address is one VGPR; with a pair of VGPRs, saddr must be off");
        return;
    }
    const bool lacks_room = refusal->reason == REASON_NO_LITERAL;
    message_add(out, "%s: %s must be ", lacks_room ? "this form has no room for a literal" : "invalid operand",
                slot_name(slot));
    describe_slot(target, slot, out);
    if (lacks_room)
        message_add(out, "; move the value into a register");
    else if (slot->accepts & CLASS(SGPR) && refusal->reason == REASON_CLASS &&
             refusal->argument->classes & ~(VECTOR_CLASSES | NUMBER_CLASSES | CLASS(SYMBOL) | CLASS(OFF)))
        message_add(out, ", and not this special register");
}

static bool some_form_takes(const struct target *target, const struct form *form, enum field field)
{
    FOR_FORMS (first_form(target->processor->generation, form->mnemonic), other)
        if (find_slot(form_layout(other), field) && target_meets(target, other->condition))
            return true;
    return false;
}

static void describe_not_taken(const struct target *target, const struct refusal *refusal, struct message *out)
{
    const enum field field = (enum field)refusal->value;
    const bool is_old_policy = field == FIELD_GLC || field == FIELD_SLC || field == FIELD_DLC;
    message_add(out, "on %s this instruction takes no %s", target->processor->name,
                field == FIELD_OMOD       ? "mul or div"
                : field == FIELD_DPP_CTRL ? "DPP control"
                                          : field_names[field]);
    if (some_form_takes(target, refusal->form, field))
        message_add(out, " with these operands and modifiers");
    else if (is_old_policy && some_form_takes(target, refusal->form, FIELD_TH))
        message_add(out, "; use th and scope");
    else if (is_old_policy && some_form_takes(target, refusal->form, FIELD_SC0))
        message_add(out, "; use sc0, sc1 and nt");
}

void describe_refusal(const struct target *target, const struct refusal *refusal, const struct instruction *instruction,
                      struct message *out)
{
    const struct slot *slot = refusal->slot;
    const struct layout *layout = form_layout(refusal->form);
    switch (refusal->reason) {
    case REASON_COUNT_OF_OPERANDS:
        message_add(out, "too %s operands: expected %u, found %d",
                    refusal->value < layout->most_written ? "few" : "many", layout->most_written, (int)refusal->value);
        break;
    case REASON_CLASS:
    case REASON_SIZE:
    case REASON_NO_LITERAL:
        describe_operand(target, refusal, out);
        break;
    case REASON_MARK:
        message_add(out, "%s takes no %s here", slot_name(slot),
                    refusal->value & MARK_SEXT  ? "sext()"
                    : refusal->value & MARK_ABS ? "abs()"
                                                : "neg()");
        break;
    case REASON_NUMBER:
        describe_number(refusal, out);
        break;
    case REASON_RANGE:
        describe_range(target, refusal, out);
        break;
    case REASON_MIXED_FILES:
        message_add(out, "%s and %s must both be VGPRs or both be AGPRs", slot_name(first_with_acc(layout, slot->acc)),
                    slot_name(slot));
        break;
    case REASON_MODIFIER_NOT_TAKEN:
        describe_not_taken(target, refusal, out);
        break;
    case REASON_MODIFIER_MISSING:
    case REASON_MODIFIER_FORBIDDEN:
        describe_pinned(refusal, out);
        break;
    default:
        describe_rule(target, refusal, instruction, out);
    }
}
