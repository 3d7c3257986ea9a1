// An instruction is plain if its text shows every bit, each operand parses back to its code, no earlier form takes the
// text, and the rules hold. tests/unit/test_plain.c holds this against the parser, for every form.
#include "syntax/fast/plain.h"

#include "codec/encode.h"
#include "codec/recheck.h"
#include "syntax/notations.h"

// The literal is printed in hexadecimal, unless that would parse as something else.
static bool is_plain_literal(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot)
{
    const enum constant_kind kind = slot_constants(slot);
    const uint64_t value = get_literal(instruction);
    if (instruction->literal_size != 4 || !(slot->notation == NOTATION_LITERAL || slot->accepts & CLASS(LITERAL)))
        return false;
    struct constant constant;
    return !get_bit(instruction, slot->neg) && !get_bit(instruction, slot->abs) &&
           !(is_16bit_kind(kind) && value > UINT16_MAX) &&
           make_constant(target, slot, (struct number){.bits = (int64_t)value}, 0, &constant) &&
           constant.literal_size == 4 && constant.literal == value && !constant.is_cut && !constant.beyond_llvm;
}

// A register that only some processors have, or have at this code: null, m0 ...
static bool is_plain_name(const struct target *target, const struct instruction *instruction, const struct slot *slot)
{
    const unsigned code = get_code(instruction, slot);
    if (code >= VGPR_CODE || slot->flags & SLOT_INDIRECT)
        return false;
    const struct scalar_code meaning = target->scalar_codes[width_of(register_count(target, instruction, slot))][code];
    return meaning.register_row && slot->accepts >> meaning.operand_class & 1;
}

bool is_plain_operand(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                      unsigned kind)
{
    if (slot->flags & (SLOT_UNWRITTEN | SLOT_QUIET))
        return false;
    switch (slot->notation) {
    case NOTATION_REGISTER:
    case NOTATION_LITERAL:
        return kind == CODE_LITERAL ? is_plain_literal(target, instruction, slot)
                                    : slot->notation == NOTATION_REGISTER && is_plain_name(target, instruction, slot);
    case NOTATION_WAITCNT:
        return waitcnt_text_is_whole(target, get_value(instruction, slot));
    case NOTATION_DELAY:
        return delay_text_is_whole(get_value(instruction, slot));
    default:
        return false;
    }
}

static bool are_plain_after_all(const struct target *target, const struct instruction *instruction,
                                const struct planned *planned)
{
    for (size_t i = 0; i < planned->count; i++) {
        const unsigned kind = planned->codes[i]->kind;
        if (kind & planned->operands[i].doubts.exact &&
            !is_plain_operand(target, instruction, layout_slot(planned->layout, i), kind))
            return false;
    }
    return true;
}

// The bit that makes an AGPR is lost on anything but a vector register.
static bool has_plain_agprs(const struct instruction *instruction, const struct layout *layout)
{
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (get_bit(instruction, slot->acc) &&
            (get_code(instruction, slot) < VGPR_CODE || !(slot->accepts & CLASS(AGPR))))
            return false;
    }
    return true;
}

static uint32_t written_classes(const struct slot *slot)
{
    switch (slot->notation) {
    case NOTATION_REGISTER:
        return slot->accepts | (slot->accepts & VECTOR_CLASSES ? VECTOR_CLASSES : 0);
    case NOTATION_VCC:
        return CLASS(SGPR);
    case NOTATION_OFF:
        return CLASS(OFF);
    default:
        return has_own_syntax(slot) ? UINT32_MAX : NUMBER_CLASSES;
    }
}

// Whether no operands that are printed for `layout` can be those of `rival`.
static bool are_apart(const struct layout *layout, const struct layout *rival)
{
    if (layout->most_written != layout->operand_count || rival->most_written != rival->operand_count)
        return false;
    if (layout->most_written != rival->most_written)
        return layout->most_written != rival->least_written;
    for (size_t i = layout->operand_count; i-- > 0;)
        if (!(written_classes(layout_slot(layout, i)) & written_classes(layout_slot(rival, i))))
            return true;
    return false;
}

// The parser takes the first of a mnemonic's forms that fits.
static inline bool is_first_choice(const struct target *target, const struct form *form)
{
    const enum suffix suffix = printed_suffix(form);
    const unsigned halves = FORM_FIRST_HALF | FORM_SECOND_HALF;
    for (const struct form *rival = form - 1; !(rival->flags & FORM_LAST) && rival != all_forms; rival--)
        if (suffix_allows(suffix, rival) && target_meets(target, rival->condition) &&
            !((rival->flags ^ form->flags) & halves) && !are_apart(form_layout(form), form_layout(rival)))
            return false;
    return true;
}

bool is_plain_form(const struct target *target, const struct form *form)
{
    return !(form->flags & (FORM_TRUE16 | FORM_DECODE_ONLY)) && form->suffix < SUFFIX_SDWA &&
           !form_has_trait(form, TRAIT_NOT_IN_LLVM) && is_first_choice(target, form);
}

static inline bool is_plain_half(const struct target *target, const struct instruction *instruction,
                                 const struct planned *planned)
{
    return is_plain_form(target, planned->form) && !(planned->kinds & misaligned_kinds(target)) &&
           (!planned->exact_doubts || are_plain_after_all(target, instruction, planned)) &&
           (!has_any_bit(instruction, planned->bits->marks) || has_plain_agprs(instruction, planned->layout));
}

static bool is_plain_dual(const struct target *target, const struct instruction *instruction)
{
    struct planned first;
    struct planned second;
    look_up_plan(target, instruction->words, instruction->form, &first);
    look_up_plan(target, instruction->words, instruction->second, &second);
    // Each half doubts the other's fields.
    uint32_t doubted[LAYOUT_WORDS];
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        doubted[i] = first.bits->doubted[i] & second.bits->doubted[i];
    // The long encoding is left to the parser, which takes the short one wherever that fits.
    return first.layout->size == 8 && !has_changed_bit(instruction, first.layout->initial, doubted) &&
           is_plain_half(target, instruction, &first) && is_plain_half(target, instruction, &second) &&
           passes_rules(target, instruction, first.scalar_reads + second.scalar_reads);
}

bool is_plainly_exact(const struct target *target, const struct instruction *instruction)
{
    if (instruction->second)
        return is_plain_dual(target, instruction);
    struct planned planned;
    look_up_plan(target, instruction->words, instruction->form, &planned);
    uint32_t initial[LAYOUT_WORDS];
    initial_words(target, planned.layout, initial);
    return !has_changed_bit(instruction, initial, planned.bits->doubted) &&
           is_plain_half(target, instruction, &planned) && passes_rules(target, instruction, planned.scalar_reads);
}
