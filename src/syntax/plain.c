// An instruction is plain if its text shows every bit, each operand parses back to its code, no earlier form takes the
// text, and the rules hold. tests/unit/test_plain.c holds this against the parser, for every form.
#include "syntax/plain.h"

#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/recheck.h"
#include "syntax/notations.h"
#include "syntax/print.h"
#include "syntax/print_planned.h"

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

static bool is_plain_operand(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot, unsigned kind)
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

// Settles the plan's doubts.
__attribute__((noinline)) static bool
are_plain_after_all(const struct target *target, const struct instruction *instruction, const struct form *form)
{
    const struct layout *layout = form_layout(form);
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct planned_operand *operand = &planned_operands(form)[i];
        const unsigned kind = look_up_code(instruction, operand, target_has(target, FEATURE_WAVE64))->kind;
        if (kind & operand->exact_doubts && !is_plain_operand(target, instruction, layout_slot(layout, i), kind))
            return false;
    }
    return true;
}

// The bit that makes an AGPR is lost on anything but a vector register.
__attribute__((noinline)) static bool has_plain_agprs(const struct instruction *instruction,
                                                      const struct layout *layout)
{
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        if (get_bit(instruction, slot->acc) &&
            (get_code(instruction, slot) < VGPR_CODE || !(slot->accepts & CLASS(AGPR))))
            return false;
    }
    return true;
}

// Adds to `scalars` at least as many as the operands read over the constant bus.
__attribute__((always_inline)) static inline bool has_plain_operands(const struct target *target,
                                                                     const struct instruction *instruction,
                                                                     const struct form *form,
                                                                     struct operand_codes codes, unsigned *scalars)
{
    const struct layout *layout = form_layout(form);
    const struct planned_operand *operands = planned_operands(form);
    unsigned kinds = 0;
    unsigned doubted = 0;
    FOR_PLANNED_OPERANDS (layout->operand_count, i) {
        const unsigned kind = codes.of[i]->kind;
        kinds |= kind;
        doubted |= kind & operands[i].exact_doubts;
        *scalars += (kind & operands[i].bus_reads) != 0;
    }
    return !(kinds & (target_has(target, FEATURE_ALIGNED_TUPLES) ? CODE_ODD_RUN : 0)) &&
           (!doubted || are_plain_after_all(target, instruction, form)) &&
           (!has_any_bit(instruction, planned_bits(form)->marks) || has_plain_agprs(instruction, layout));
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
__attribute__((noinline)) static bool are_apart(const struct layout *layout, const struct layout *rival)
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

__attribute__((always_inline)) static inline bool is_plain_half(const struct target *target,
                                                                const struct instruction *instruction,
                                                                const struct form *form, struct operand_codes codes,
                                                                unsigned *scalars)
{
    return USUALLY(!(form->flags & (FORM_TRUE16 | FORM_DECODE_ONLY)) && form->suffix < SUFFIX_SDWA &&
                   !form_has_trait(form, TRAIT_NOT_IN_LLVM) &&
                   has_plain_operands(target, instruction, form, codes, scalars) && is_first_choice(target, form));
}

__attribute__((noinline)) static bool is_plain_dual(const struct target *target, const struct instruction *instruction)
{
    // Each half doubts the other's fields.
    uint32_t doubted[LAYOUT_WORDS];
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        doubted[i] = planned_bits(instruction->form)->doubted[i] & planned_bits(instruction->second)->doubted[i];
    unsigned scalars = 0;
    // The long encoding is left to the parser, which takes the short one wherever that fits.
    return form_layout(instruction->form)->size == 8 &&
           !has_changed_bit(instruction, form_layout(instruction->form), doubted) &&
           is_plain_half(target, instruction, instruction->form, look_up_codes(target, instruction, instruction->form),
                         &scalars) &&
           is_plain_half(target, instruction, instruction->second,
                         look_up_codes(target, instruction, instruction->second), &scalars) &&
           passes_rules(target, instruction, scalars);
}

__attribute__((always_inline)) static inline bool
is_plain_single(const struct target *target, const struct instruction *instruction, struct operand_codes codes)
{
    const struct form *form = instruction->form;
    unsigned scalars = 0;
    if (RARELY(has_changed_bit(instruction, form_layout(form), planned_bits(form)->doubted)) ||
        !is_plain_half(target, instruction, form, codes, &scalars))
        return false;
    // One scalar value never overloads the constant bus, and only DPP forms, which are not plain, can break wide_dpp.
    const unsigned reads = scalars + form_has_trait(form, TRAIT_READS_VCC) + form_has_trait(form, TRAIT_READS_M0);
    const unsigned kept = 1U << RULE_WIDE_DPP | (unsigned)(reads < 2) << RULE_CONSTANT_BUS;
    return !(form_layout(form)->rules & ~kept) || passes_rules(target, instruction, scalars);
}

bool is_plainly_exact(const struct target *target, const struct instruction *instruction)
{
    return instruction->second
               ? is_plain_dual(target, instruction)
               : is_plain_single(target, instruction, look_up_codes(target, instruction, instruction->form));
}

const char *print_plain_lines(const struct target *target, const char *code, const char *stop, const char *end,
                              uint32_t stop_word, struct buffer *text)
{
    enum { RUN_SIZE = 4096 };
    char *out = buffer_reserve(text, RUN_SIZE + PRINT_CAPACITY);
    struct instruction instruction;
    struct operand_codes codes;
    const struct printer printer = {.target = target, .instruction = &instruction};
    for (const char *full = out + RUN_SIZE; out < full && end - code >= INSTRUCTION_MAX_SIZE;
         code += instruction.size) {
        const bool is_usual = decode_usual(target, code, &instruction, &codes);
        if (RARELY((!is_usual && !decode_instruction(target, code, INSTRUCTION_MAX_SIZE, &instruction)) ||
                   load32(code) == stop_word || instruction.size > stop - code || form_uses_address(instruction.form)))
            break;
        if (USUALLY(is_usual && is_plain_single(target, &instruction, codes)))
            out = print_usual(&printer, codes, put_text(out, "\t"));
        else if (!is_usual && is_plainly_exact(target, &instruction))
            out = print_whole(&printer, put_text(out, "\t"));
        else
            break;
        *out++ = '\n';
    }
    buffer_commit(text, out);
    return code;
}
