// An instruction is plain if its text shows every bit, each operand parses back to its code, no earlier form takes the
// text, and the rules hold. tests/unit/test_plain.c holds this against the parser, for every form.
#include "syntax/plain.h"

#include "codec/plans.h"
#include "codec/rules.h"
#include "syntax/notations.h"

// The literal is printed in hexadecimal, unless that would parse as something else.
static bool is_plain_literal(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot)
{
    const enum constant_kind kind = slot_constants(slot);
    const uint64_t value = get_literal(instruction);
    if (instruction->literal_size != 4 || !(slot->notation == NOTATION_LITERAL || slot->accepts & CLASS(LITERAL)))
        return false;
    if (kind == CONSTANT_KIND_INT32)
        return true;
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

// For an operand that the plan has doubts about.
static bool is_plain_operand(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot, unsigned kind)
{
    if (slot->flags & (SLOT_UNWRITTEN | SLOT_QUIET) && slot->notation != NOTATION_VCC)
        return false;
    switch (slot->notation) {
    case NOTATION_REGISTER:
        return kind == CODE_LITERAL ? is_plain_literal(target, instruction, slot)
                                    : is_plain_name(target, instruction, slot);
    case NOTATION_LITERAL:
        return is_plain_literal(target, instruction, slot);
    case NOTATION_WAITCNT:
        return waitcnt_text_is_whole(target, get_value(instruction, slot));
    case NOTATION_DELAY:
        return delay_text_is_whole(get_value(instruction, slot));
    case NOTATION_VCC:
    case NOTATION_DEPCTR:
    case NOTATION_UNSIGNED:
    case NOTATION_SIGNED:
    case NOTATION_SMALL:
    case NOTATION_BRANCH:
        return true;
    case NOTATION_HEX:
    case NOTATION_SIGNED_HEX:
        return slot_width(slot) < 32; // A whole word may need lit().
    default:
        return false;
    }
}

// The bit that makes an AGPR is lost on anything but a vector register, and a16 is also the name of a modifier.
static bool has_plain_agprs(const struct instruction *instruction, const struct layout *layout)
{
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (!get_bit(instruction, slot->acc))
            continue;
        const unsigned code = get_code(instruction, slot);
        if (code < VGPR_CODE || !(slot->accepts & CLASS(AGPR)) || (code == VGPR_CODE + 16 && slot->count == 1))
            return false;
    }
    return true;
}

// Adds to `scalars` at least as many as the operands read over the constant bus.
static inline bool has_plain_operands(const struct target *target, const struct instruction *instruction,
                                      const struct form *form, unsigned *scalars)
{
    const struct layout *layout = form_layout(form);
    const struct plan *plan = form_plan(form);
    const bool wave64 = target_has(target, FEATURE_WAVE64);
    const unsigned misaligned = target_has(target, FEATURE_ALIGNED_TUPLES) ? CODE_ODD_RUN : 0;
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        const unsigned kind = look_up_code(instruction, &plan->operands[i], wave64)->kind;
        if (kind & (plan->operands[i].exact_doubts | misaligned) && !is_plain_operand(target, instruction, slot, kind))
            return false;
        *scalars += (kind & (CODE_SGPR | CODE_EXEC | CODE_LITERAL | CODE_OTHER) ? slot->flags : 0) & SLOT_READ;
    }
    return !has_any_bit(instruction, plan->mark_bits) || has_plain_agprs(instruction, layout);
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
    const enum suffix suffix = form->flags & FORM_BARE ? SUFFIX_NONE : form->suffix;
    for (const struct form *rival = first_form(target->processor->generation, form->mnemonic); rival < form; rival++)
        if (suffix_allows(suffix, rival) && target_meets(target, rival->condition) &&
            (rival->flags & FORM_SECOND_HALF) == (form->flags & FORM_SECOND_HALF) &&
            !(rival->flags & FORM_FIRST_HALF) == !(form->flags & FORM_FIRST_HALF) &&
            !are_apart(form_layout(form), form_layout(rival)))
            return false;
    return true;
}

static inline bool is_plain_half(const struct target *target, const struct instruction *instruction,
                                 const struct form *form, unsigned *scalars)
{
    return !(form->flags & (FORM_TRUE16 | FORM_DECODE_ONLY)) && form->suffix < SUFFIX_SDWA &&
           !form_has_trait(form, TRAIT_NOT_IN_LLVM) && has_plain_operands(target, instruction, form, scalars) &&
           is_first_choice(target, form);
}

// Gives the assembler's own rules the registers that the parser would have given them.
static bool passes_rules(const struct target *target, const struct instruction *instruction, unsigned scalars)
{
    const struct form *halves[] = {instruction->form, instruction->second};
    struct instruction copy = *instruction;
    struct argument arguments[2][MAX_OPERANDS];
    struct encoder encoder;
    encoder.target = target;
    encoder.instruction = &copy;
    encoder.form = halves[halves[1] != NULL];
    encoder.scalar_reads = scalars;
    for (size_t half = 0; half < 2 && halves[half]; half++) {
        const struct layout *layout = form_layout(halves[half]);
        for (size_t i = 0; i < layout->operand_count; i++) {
            const struct slot *slot = layout_slot(layout, i);
            const unsigned code = slot->notation == NOTATION_REGISTER ? get_code(instruction, slot) : VCC_CODE;
            struct argument *argument = &arguments[half][i];
            argument->classes =
                code < VGPR_CODE ? 1U << target->scalar_codes[WIDTH_ONE][code].operand_class : CLASS(VGPR);
            argument->code = (uint16_t)code;
            argument->count = slot->count;
            encoder.arguments[half][i] = argument;
        }
    }
    return check_other_rules(&encoder);
}

static bool is_plain_dual(const struct target *target, const struct instruction *instruction)
{
    // Each half doubts the other's fields.
    uint32_t doubted[LAYOUT_WORDS];
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        doubted[i] = form_plan(instruction->form)->doubted_bits[i] & form_plan(instruction->second)->doubted_bits[i];
    unsigned scalars = 0;
    // The long encoding is left to the parser, which takes the short one wherever that fits.
    return form_layout(instruction->form)->size == 8 &&
           !has_changed_bit(instruction, form_layout(instruction->form), doubted) &&
           is_plain_half(target, instruction, instruction->form, &scalars) &&
           is_plain_half(target, instruction, instruction->second, &scalars) &&
           passes_rules(target, instruction, scalars);
}

bool is_plainly_exact(const struct target *target, const struct instruction *instruction)
{
    const struct form *form = instruction->form;
    if (instruction->second)
        return is_plain_dual(target, instruction);
    unsigned scalars = form_has_trait(form, TRAIT_READS_VCC) + form_has_trait(form, TRAIT_READS_M0);
    if (has_changed_bit(instruction, form_layout(form), form_plan(form)->doubted_bits) ||
        !is_plain_half(target, instruction, form, &scalars))
        return false;
    // One scalar value never overloads the constant bus.
    const unsigned rules = form_layout(form)->rules & ~(scalars < 2 ? 1U << RULE_CONSTANT_BUS : 0U);
    return !rules || passes_rules(target, instruction, scalars);
}
