// The page of one instruction.
#include "codec/fields.h"
#include "codec/operands.h"
#include "codec/refusal.h"
#include "reference/catalogue.h"
#include "reference/grouping.h"
#include "reference/matrices.h"
#include "reference/reference.h"

static const char *access_text(bool is_read, bool is_written)
{
    return is_read && is_written ? "in, out" : is_written ? "out" : is_read ? "in" : "";
}

static void write_row(struct buffer *out, const char *name, const char *type, const char *access, const char *text)
{
    buffer_printf(out, "    %-11s %-9s %-7s  %s\n", name, type, access, text);
}

static void describe_notation(const struct target *target, const struct slot *slot, struct message *out)
{
    FOR_ROWS (notation_example, row)
        if (row->notation == slot->notation && target_meets(target, row->when))
            message_add(out, "%s %s", out->size ? ", or text such as" : "such as", row->text);
}

static void write_operand(const struct target *target, const struct slot *slot, struct buffer *out)
{
    if (slot->notation == NOTATION_OFF)
        return;
    struct message text = {0};
    describe_slot(target, slot, &text);
    describe_notation(target, slot, &text);
    message_add(&text, "%s%s%s%s%s%s", slot->flags & SLOT_GROWS || slot->sized_by ? "; modifiers change its size" : "",
                slot->marks & MARK_NEG ? "; neg" : "", slot->marks & MARK_ABS ? "; abs" : "",
                slot->marks & MARK_SEXT ? "; sext" : "", slot->flags & SLOT_OPTIONAL ? "; optional" : "",
                slot->flags & SLOT_UNWRITTEN ? "; implicit" : "");
    const bool has_type = slot->accepts || slot->notation == NOTATION_LITERAL;
    write_row(out, slot_label(slot), has_type ? value_type_table[slot->type].name : "",
              access_text(slot->flags & SLOT_READ, slot->flags & SLOT_WRITTEN), text.text);
}

static void describe_symbolic(const struct target *target, const struct slot *slot, struct message *out)
{
    unsigned field = slot->field;
    FOR_ROWS (same_names, row)
        field = row->field == slot->field ? row->as : field;
    FOR_ROWS (named_value, row)
        if (row->field == field)
            message_add(out, "%s%s", out->size ? ", " : "", row->name);
    FOR_ROWS (dpp_control, row)
        if (slot->notation == NOTATION_DPP_CONTROL && target_meets(target, row->when) && !strstr(out->text, row->name))
            message_add(out, "%s%s", out->size ? ", " : "quad_perm, ", row->name);
    if (!out->size)
        describe_notation(target, slot, out);
}

static void write_modifier(const struct target *target, const struct slot *slot, struct buffer *out)
{
    struct message text = {0};
    if (slot->notation == NOTATION_FLAG)
        message_add(&text, "a flag");
    else if (slot->notation == NOTATION_BITS)
        message_add(&text, "a list of %u bits", slot->count);
    else if (slot->notation < NOTATION_BITS)
        describe_slot(target, slot, &text);
    else
        describe_symbolic(target, slot, &text);
    write_row(out, slot_label(slot), "", "", text.text);
}

static void write_conditions(const struct processor *processor, const struct form *form, struct buffer *out)
{
    static const struct {
        uint8_t flag;
        char text[48];
    } notes[] = {
        {FORM_TRUE16, "true 16-bit syntax"},
        {FORM_FAKE16, "whole-register 16-bit syntax"},
        {FORM_FIRST_HALF, "first half of a dual issue"},
        {FORM_SECOND_HALF, "second half of a dual issue"},
        {FORM_DECODE_ONLY, "only disassembled"},
        {FORM_ASSEMBLE_ONLY, "only assembled"},
    };
    const unsigned sizes = form_wave_sizes(processor, form);
    if (sizes != processor_wave_sizes(processor))
        buffer_printf(out, ", wave%d only", sizes == WAVE32 ? 32 : 64);
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (form->flags & notes[i].flag)
            buffer_printf(out, ", %s", notes[i].text);
}

// Opcodes move between generations, so a page for all processors leaves them out.
static void write_form(const struct target *target, const struct form *form, bool with_opcode, struct buffer *out)
{
    const struct layout *layout = form_layout(form);
    struct message syntax = {0};
    describe_form(form, &syntax);
    buffer_printf(out, "  %s\n    %s, %u bytes", syntax.text, form_family_name(form), layout->size);
    if (with_opcode)
        buffer_printf(out, ", opcode 0x%x", form_opcode(form));
    write_conditions(target->processor, form, out);
    buffer_append_char(out, '\n');

    for (size_t i = 0; i < layout->operand_count; i++)
        write_operand(target, layout_slot(layout, i), out);
    struct operand implicit[INSTRUCTION_MAX_OPERANDS];
    for (size_t i = 0, count = implicit_operands(target, form, implicit); i < count; i++)
        write_row(out, implicit[i].name, value_type_table[implicit[i].type].name,
                  access_text(implicit[i].flags & OPERAND_READ, implicit[i].flags & OPERAND_WRITTEN), "implicit");
    for (size_t i = 0; i < layout->modifier_count; i++)
        if (layout_modifier(layout, i)->notation != NOTATION_HIDDEN)
            write_modifier(target, layout_modifier(layout, i), out);
    write_matrices(target, form, out);
}

static void write_heading(const struct processor *chosen, size_t mnemonic, struct buffer *out)
{
    bool is_other_name[MNEMONIC_COUNT] = {0};
    const char *class_name = "";
    for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
        const struct form *form = !chosen || processor == chosen ? next_form(processor, mnemonic, NULL) : NULL;
        if (!form)
            continue;
        class_name = instruction_class_names[all_behaviours[form->behaviour].instruction_class];
        for (size_t other = 0; other < MNEMONIC_COUNT; other++)
            is_other_name[other] |= other == form->mnemonic || is_alias_of(processor, other, form->mnemonic);
    }
    struct message owners = {0};
    describe_owners(mnemonic, &owners);
    buffer_printf(out, "%s\n  Class: %s\n  Processors: %s\n", mnemonic_name(mnemonic).data, class_name, owners.text);
    for (size_t other = 0; other < MNEMONIC_COUNT; other++)
        if (is_other_name[other] && other != mnemonic)
            buffer_printf(out, "  Also named: %s\n", mnemonic_name(other).data);
}

void write_instruction_page(const struct target *target, size_t mnemonic, struct buffer *out)
{
    write_heading(target ? target->processor : NULL, mnemonic, out);
    if (target) {
        FOR_FORMS_ON (target->processor, mnemonic, form) {
            buffer_append_char(out, '\n');
            write_form(target, form, true, out);
        }
        return;
    }

    struct grouping grouping = {0};
    struct buffer text = {.memory = out->memory};
    for (const struct processor *processor = processors; processor < processors + PROCESSOR_COUNT; processor++) {
        struct target each;
        target_init(&each, processor);
        FOR_FORMS_ON (processor, mnemonic, form) {
            write_form(&each, form, false, &text);
            add_to_group(&grouping, &text, processor);
        }
    }
    for (size_t i = 0; i < grouping.groups.count; i++) {
        struct message owners = {0};
        describe_processors(grouping.groups.items[i]->has, &owners);
        buffer_printf(out, "\n%s:\n%s", owners.text, grouping.groups.items[i]->text);
    }
}
